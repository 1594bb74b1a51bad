#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>

#include <fmt/format.h>
#include <mpi.h>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/cores.hpp>

namespace pinn::detail {
namespace {

bool mpi_initialised() {
  int initialised = 0;
  MPI_Initialized(&initialised);
  return initialised != 0;
}

int size_of(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

/// How many ranks a launcher that MPICH may not understand says it started; 1 if there is none.
long foreign_launch_size() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(variable)) return std::strtol(value, nullptr, 10);
  }
  return 1;
}

int share_of_host(MPI_Comm world) {
  const Cores cores = usable_cores();
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm same_cores = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_split(host, cores.first, 0, &same_cores);
  const Neighbours ranks{.on_host = size_of(host), .on_same_cores = size_of(same_cores)};
  MPI_Comm_free(&same_cores);
  MPI_Comm_free(&host);
  return share_of(cores, ranks);
}

int checked_count(std::size_t count) {
  if (count <= std::numeric_limits<int>::max()) return static_cast<int>(count);
  throw std::length_error(fmt::format("{} values are too many for one MPI message", count));
}

/// Lets other work run meanwhile, since ranks may share a core.
void wait_for(MPI_Request& request) {
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    std::this_thread::yield();
  }
}

/// Not MPI_Abort: the launcher may act on that before it has passed the message on. It ends the
/// other ranks just the same when one exits without finalising.
[[noreturn]] void end_job(const std::string& why) {
  fmt::print(stderr, "pinn: {}; ending the job\n", why);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

/// What a rank is about to do.
struct Intent {
  enum class Kind : std::uint8_t { allreduce, broadcast, exit };

  Kind kind = Kind::exit;
  std::size_t bytes = 0;

  friend bool operator==(Intent, Intent) = default;
};

/// Before each collective, and at exit, a rank tells the next one its intent. If ranks are out of
/// step, some pair of neighbours differs, and the job ends where it would otherwise hang.
class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() : owns_mpi_(!mpi_initialised()) {
    int provided = 0;
    if (owns_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(world_, &rank_);
    size_ = size_of(world_);
    cores_ = share_of_host(world_);
  }

  ~MpiCommunicator() override {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (!owns_mpi_ || finalised != 0) return;
    declare({.kind = Intent::Kind::exit});
    MPI_Comm_free(&world_);
    MPI_Finalize();
  }

  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int cores() const override { return cores_; }

  void allreduce(const at::Tensor& values) override {
    declare({.kind = Intent::Kind::allreduce, .bytes = values.nbytes()});
    MPI_Datatype type = values.scalar_type() == at::kDouble ? MPI_DOUBLE : MPI_FLOAT;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data_ptr(), checked_count(values.numel()), type, MPI_SUM,
                   world_, &request);
    wait_for(request);
  }

  void broadcast(const at::Tensor& values, int root) override {
    declare({.kind = Intent::Kind::broadcast, .bytes = values.nbytes()});
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(values.data_ptr(), checked_count(values.nbytes()), MPI_BYTE, root, world_, &request);
    wait_for(request);
  }

 private:
  void declare(Intent mine) const {
    const int previous = (rank_ + size_ - 1) % size_;
    Intent theirs;
    MPI_Request sent = MPI_REQUEST_NULL;
    MPI_Request received = MPI_REQUEST_NULL;
    MPI_Isend(&mine, sizeof mine, MPI_BYTE, (rank_ + 1) % size_, 0, world_, &sent);
    MPI_Irecv(&theirs, sizeof theirs, MPI_BYTE, previous, 0, world_, &received);
    wait_for(received);
    wait_for(sent);
    if (theirs == mine) return;
    const bool i_exit = mine.kind == Intent::Kind::exit;
    if (i_exit || theirs.kind == Intent::Kind::exit) {
      end_job(fmt::format("rank {} exited while rank {} was waiting for it in a collective call",
                          i_exit ? rank_ : previous, i_exit ? previous : rank_));
    }
    end_job(
        fmt::format("ranks {} and {} are out of step: every rank must call compile, train, "
                    "evaluate, save and restore, in the same order",
                    previous, rank_));
  }

  bool owns_mpi_;
  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int cores_ = 1;
};

}  // namespace

bool launched_by_mpi() {
  return mpi_initialised() || foreign_launch_size() > 1 || std::getenv("PMI_RANK") != nullptr ||
         std::getenv("PMI_ID") != nullptr || std::getenv("PMIX_RANK") != nullptr;
}

std::shared_ptr<Communicator> mpi_communicator() {
  // MPI starts once per process, so all runtimes share this.
  static const auto world = std::make_shared<MpiCommunicator>();
  if (world->size() == 1 && foreign_launch_size() > 1) {
    throw std::runtime_error(fmt::format(
        "the launcher started {} ranks, but MPI sees this one alone; use the mpirun of the MPI "
        "that pinn was built with, or srun --mpi=pmi2",
        foreign_launch_size()));
  }
  return world;
}

}  // namespace pinn::detail
