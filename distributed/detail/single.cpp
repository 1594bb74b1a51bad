#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/cores.hpp>

namespace pinn::detail {
namespace {

class SingleCommunicator final : public Communicator {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] int cores() const override { return share_of(usable_cores(), {}); }
  void allreduce(const at::Tensor& /*values*/) override {}
  void broadcast(const at::Tensor& /*values*/, int /*root*/) override {}
};

}  // namespace

std::shared_ptr<Communicator> single_communicator() {
  return std::make_shared<SingleCommunicator>();
}

}  // namespace pinn::detail
