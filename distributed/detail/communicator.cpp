#include <utility>

#include <ATen/ops/empty.h>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/timeline.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

class SingleCommunicator final : public Communicator {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void allreduce(const at::Tensor& /*values*/) override {}
  void broadcast(const at::Tensor& /*values*/, int /*root*/) override {}
  Completion exchange(std::vector<HaloBuffer> /*halos*/) override {
    return [] {};
  }
  [[nodiscard]] bool capturable() const override { return true; }
};

class StagedCommunicator final : public Communicator {
 public:
  explicit StagedCommunicator(std::shared_ptr<Communicator> hosts) : hosts_(std::move(hosts)) {}

  [[nodiscard]] int rank() const override { return hosts_->rank(); }
  [[nodiscard]] int size() const override { return hosts_->size(); }

  void allreduce(const at::Tensor& values) override {
    on_host(values, [&](const at::Tensor& copy) { hosts_->allreduce(copy); });
  }

  void broadcast(const at::Tensor& values, int root) override {
    on_host(values, [&](const at::Tensor& copy) { hosts_->broadcast(copy, root); });
  }

  Completion exchange(std::vector<HaloBuffer> halos) override {
    std::vector<HaloBuffer> copies = halos;
    for (auto& [_, sent, received] : copies) {
      sent = sent.cpu();
      received = at::empty(received.sizes(), sent.options().dtype(received.dtype()));
    }
    return [halos = std::move(halos), copies, complete = hosts_->exchange(copies)] {
      complete();
      for (std::size_t i = 0; i < halos.size(); ++i) {
        halos[i].received.copy_(copies[i].received);
      }
    };
  }

 private:
  template <class Work>
  static void on_host(const at::Tensor& values, const Work& work) {
    const at::Tensor copy = at::empty(
        values.sizes(), values.options().device(at::kCPU).pinned_memory(values.is_cuda()));
    timed(Phase::copies, [&] { copy.copy_(values); });
    work(copy);
    timed(Phase::copies, [&] { values.copy_(copy); });
  }

  std::shared_ptr<Communicator> hosts_;
};

}  // namespace

void Communicator::allgather(const at::Tensor& all, std::span<const std::int64_t> offsets) {
  for (int root = 0; root < size(); ++root) {
    broadcast(all.slice(0, offsets[root], offsets[root + 1]), root);
  }
}

void Communicator::await(const std::function<bool()>& done) { wait_until(done, forever); }

std::shared_ptr<Communicator> single_communicator() {
  return std::make_shared<SingleCommunicator>();
}

std::shared_ptr<Communicator> staged_communicator(std::shared_ptr<Communicator> hosts) {
  return std::make_shared<StagedCommunicator>(std::move(hosts));
}

}  // namespace pinn::detail
