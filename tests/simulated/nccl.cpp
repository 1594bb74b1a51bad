// NCCL's calls and rules on the simulation. The numbers travel by MPI, or between threads.
#include <atomic>
#include <map>
#include <mutex>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/mpi.hpp>

#include "memory.hpp"
#include "queue.hpp"

namespace pinn::detail {
namespace {

constexpr double timeout = 120;

class SimulatedNccl final : public NcclCalls {
 public:
  Error unique_id(Id& id) override {
    static std::atomic<int> issued = 0;
    std::ranges::copy(std::to_string(++issued), id.begin());
    return {};
  }

  Error init_rank(int size, const Id& id, int rank) override {
    device_ = simulated::current_device();
    is_in_one_process_ = size > 1 && (!launched_by_mpi() || mpi_launch(timeout).ranks->size() == 1);
    wire_ =
        size == 1 || is_in_one_process_ ? among_threads(size, id, rank) : mpi_launch(timeout).ranks;
    const at::Tensor users = at::zeros({simulated::most_devices}, at::kDouble);
    users[device_] = 1;
    wire_->allreduce(users);
    return users.max().item<double>() > 1 ? Error("Duplicate GPU detected") : Error();
  }

  Error all_reduce(void* values, std::size_t count, at::ScalarType dtype) override {
    if (simulated::device_of(values) != device_) return elsewhere;
    return queue([wire = wire_, sums = view(values, count, dtype)] { wire->allreduce(sums); });
  }

  Error broadcast(void* values, std::size_t bytes, int root) override {
    if (simulated::device_of(values) != device_) return elsewhere;
    return queue(
        [wire = wire_, all = view(values, bytes, at::kByte), root] { wire->broadcast(all, root); });
  }

  Error exchange(const std::vector<HaloBuffer>& halos) override {
    std::vector<HaloBuffer> views;
    for (const auto& [peer, sent, received] : halos) {
      if (sent.get_device() != device_ || received.get_device() != device_) return elsewhere;
      views.push_back({peer, simulated::behind(sent), simulated::behind(received)});
    }
    return queue([wire = wire_, views] { wire->exchange(views)(); });
  }

  Error async_error() override { return {}; }
  void abort() override {}

 private:
  static constexpr const char* elsewhere = "a buffer is not on the communicator's GPU";

  static std::shared_ptr<Communicator> among_threads(int size, const Id& id, int rank) {
    static std::mutex mutex;
    static std::map<Id, std::vector<std::shared_ptr<Communicator>>> groups;
    const std::scoped_lock lock(mutex);
    if (groups[id].empty()) groups[id] = thread_communicators(size, timeout);
    return groups[id].at(rank);
  }

  static at::Tensor view(void* values, std::size_t count, at::ScalarType dtype) {
    return at::from_blob(simulated::behind(values), {static_cast<std::int64_t>(count)}, dtype);
  }

  [[nodiscard]] Error queue(const simulated::Work& collective) const {
    if (simulated::is_capturing() && is_in_one_process_) {
      return "a graph may deadlock when one process has several GPUs";
    }
    simulated::launch(device_, [collective, wire = wire_, device = device_] {
      float in_graphs = simulated::is_replaying() ? 1 : 0;
      wire->allreduce(at::from_blob(&in_graphs, {1}, at::kFloat));
      TORCH_CHECK(static_cast<int>(in_graphs) % wire->size() == 0,
                  "NCCL: a collective is in a graph on some ranks only");
      collective();
      if (wire->size() > 1) simulated::note_collective(device);
    });
    return {};
  }

  std::shared_ptr<Communicator> wire_;
  int device_ = 0;
  bool is_in_one_process_ = false;
};

}  // namespace

std::unique_ptr<NcclCalls> real_nccl() { return std::make_unique<SimulatedNccl>(); }

}  // namespace pinn::detail
