#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <mpi.h>

#include <pinn/distributed/detail/mpi.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

bool mpi_initialised() {
  int initialised = 0;
  MPI_Initialized(&initialised);
  return initialised != 0;
}

int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

int size_of(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

int first_set(std::initializer_list<const char*> variables, int otherwise) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr) {
      return std::max(otherwise, static_cast<int>(std::strtol(value, nullptr, 10)));
    }
  }
  return otherwise;
}

/// How many ranks a launcher that MPICH may not understand says it started; 1 if there is none.
int foreign_launch_size() { return first_set({"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}, 1); }

int checked_count(std::size_t count) {
  if (count <= std::numeric_limits<int>::max()) return static_cast<int>(count);
  throw std::length_error(fmt::format("{} values are too many for one MPI message", count));
}

bool completes(MPI_Request& request, double seconds) {
  const auto is_done = [&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  };
  return wait_until(is_done, seconds);
}

/// What a rank is about to do.
struct Intent {
  enum class Kind : std::uint8_t { allreduce, broadcast, allgather, exchange, exit };

  Kind kind = Kind::exit;
  std::size_t bytes = 0;

  friend bool operator==(Intent, Intent) = default;
};

/// Before each collective, and at exit, a rank tells the next one its intent. If ranks are out of
/// step, some pair of neighbours differs, and the job ends where it would otherwise hang.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(double timeout) : owns_mpi_(!mpi_initialised()), timeout_(timeout) {
    const Watchdog watchdog("a rank", "another to start", timeout);
    int provided = 0;
    if (owns_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);
    rank_ = rank_in(world_);
    size_ = size_of(world_);
    survey_host();
  }

  ~MpiCommunicator() override {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (!owns_mpi_ || finalised != 0) return;
    timeout_ = forever;  // the others may have work of their own left
    try {
      declare({.kind = Intent::Kind::exit});
      if (neighbours_.on_host < size_) fall_silent();
    } catch (const std::exception& error) {
      end_job(error.what());
    }
    MPI_Comm_free(&world_);
    MPI_Finalize();
  }

  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] Neighbours neighbours() const { return neighbours_; }
  void set_timeout(double seconds) { timeout_ = seconds; }

  void allreduce(const at::Tensor& values) override {
    declare({.kind = Intent::Kind::allreduce, .bytes = values.nbytes()});
    MPI_Datatype type = values.scalar_type() == at::kDouble ? MPI_DOUBLE : MPI_FLOAT;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data_ptr(), checked_count(values.numel()), type, MPI_SUM,
                   world_, &request);
    finish(request);
  }

  void broadcast(const at::Tensor& values, int root) override {
    declare({.kind = Intent::Kind::broadcast, .bytes = values.nbytes()});
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(values.data_ptr(), checked_count(values.nbytes()), MPI_BYTE, root, world_, &request);
    finish(request);
  }

  void allgather(const at::Tensor& all, std::span<const std::int64_t> offsets) override {
    if (all.nbytes() > std::numeric_limits<int>::max()) {  // too many bytes for one MPI call
      Communicator::allgather(all, offsets);
      return;
    }
    declare({.kind = Intent::Kind::allgather, .bytes = all.nbytes()});
    std::vector<int> starts(offsets.begin(), offsets.end());
    for (int& start : starts) start *= static_cast<int>(all.element_size());
    std::vector<int> counts(size_);
    for (int rank = 0; rank < size_; ++rank) counts[rank] = starts[rank + 1] - starts[rank];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all.data_ptr(), counts.data(), starts.data(),
                    MPI_BYTE, world_, &request);
    finish(request);
  }

  Completion exchange(std::vector<HaloBuffer> halos) override {
    constexpr int tag = 1;
    declare({.kind = Intent::Kind::exchange});
    std::vector<MPI_Request> requests(2 * halos.size());
    for (MPI_Request* request = requests.data(); const auto& [peer, sent, received] : halos) {
      MPI_Irecv(received.data_ptr(), checked_count(received.nbytes()), MPI_BYTE, peer, tag, world_,
                request++);
      MPI_Isend(sent.data_ptr(), checked_count(sent.nbytes()), MPI_BYTE, peer, tag, world_,
                request++);
    }
    return [this, requests, halos = std::move(halos)]() mutable {
      for (MPI_Request& request : requests) finish(request);
    };
  }

 private:
  void survey_host() {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm same_cores = MPI_COMM_NULL;
    MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_split(host, usable_cores().first, 0, &same_cores);
    local_rank_ = rank_in(host);
    neighbours_ = {.on_host = size_of(host), .on_same_cores = size_of(same_cores)};
    MPI_Comm_free(&same_cores);
    MPI_Comm_free(&host);
  }

  void finish(MPI_Request& request) const {
    if (completes(request, timeout_)) return;
    give_up(fmt::format("rank {}", rank_), "another rank", timeout_);
  }

  /// Meets the other ranks at a barrier, and gives them time to leave it. Over UCX's TCP, MPICH 4.0
  /// hangs if one rank finalises while another still answers messages (its pull request 6596).
  void fall_silent() const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(world_, &request);
    finish(request);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }

  void declare(Intent mine) const {
    const int previous = (rank_ + size_ - 1) % size_;
    Intent theirs;
    MPI_Request sent = MPI_REQUEST_NULL;
    MPI_Request received = MPI_REQUEST_NULL;
    MPI_Isend(&mine, sizeof mine, MPI_BYTE, (rank_ + 1) % size_, 0, world_, &sent);
    MPI_Irecv(&theirs, sizeof theirs, MPI_BYTE, previous, 0, world_, &received);
    // Only a stuck rank's neighbour can name it, so that one gives up a little before the rest.
    if (const double patience = 0.95 * timeout_; !completes(received, patience)) {
      give_up(fmt::format("rank {}", rank_), fmt::format("rank {}", previous), patience);
    }
    finish(sent);
    if (theirs != mine) end_job(discord(mine, theirs, previous).c_str());
  }

  [[nodiscard]] std::string discord(Intent mine, Intent theirs, int them) const {
    const bool i_exit = mine.kind == Intent::Kind::exit;
    if (i_exit || theirs.kind == Intent::Kind::exit) {
      return fmt::format("rank {} exited while rank {} was waiting for it in a collective call",
                         i_exit ? rank_ : them, i_exit ? them : rank_);
    }
    return fmt::format(
        "ranks {} and {} are out of step: every rank must make the same collective calls, such as "
        "compile, train and save, in the same order",
        them, rank_);
  }

  bool owns_mpi_;
  double timeout_;
  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  Neighbours neighbours_;
};

}  // namespace

bool launched_by_mpi() {
  return mpi_initialised() || foreign_launch_size() > 1 || std::getenv("PMI_RANK") != nullptr ||
         std::getenv("PMI_ID") != nullptr || std::getenv("PMIX_RANK") != nullptr;
}

Launch mpi_launch(double timeout) {
  // MPI starts once per process, so all runtimes share this communicator.
  static const auto world = std::make_shared<MpiCommunicator>(timeout);
  if (world->size() == 1 && foreign_launch_size() > 1) {
    throw std::runtime_error(fmt::format(
        "the launcher started {} ranks, but MPI sees this one alone; use the mpirun of the MPI "
        "that pinn was built with, or srun --mpi=pmi2",
        foreign_launch_size()));
  }
  world->set_timeout(timeout);
  return {.ranks = world, .local_rank = world->local_rank(), .neighbours = world->neighbours()};
}

Launch lone_launch() {
  return {.ranks = single_communicator(),
          .local_rank =
              first_set({"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}, 0)};
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  // The text begins like "MPICH Version:   5.0.2", and has many more lines.
  std::string name;
  std::string label;
  std::string number;
  std::istringstream(text.data()) >> name >> label >> number;
  return label == "Version:" ? name + ' ' + number : fmt::format("{} {} {}", name, label, number);
}

}  // namespace pinn::detail
