#include <utility>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/assembly.hpp>
#include <pinn/distributed/detail/mpi.hpp>
#include <pinn/distributed/runtime.hpp>

namespace pinn {

bool under_mpi() { return detail::launched_by_mpi(); }

Runtime::Runtime(const RuntimeOptions& options) : pool_(detail::assemble(options)) {}

Runtime::Runtime(std::shared_ptr<detail::DevicePool> pool) : pool_(std::move(pool)) {}

int Runtime::rank() const { return communicator().rank(); }

int Runtime::ranks() const { return communicator().size(); }

int Runtime::replicas() const { return pool_->contexts().front().hosts->size(); }

int Runtime::threads() const { return pool_->config().threads; }

Strategy Runtime::strategy() const { return pool_->config().strategy; }

std::vector<std::string> Runtime::devices() const {
  std::vector<std::string> ids;
  for (const detail::DeviceContext& context : pool_->contexts()) ids.push_back(context.id);
  return ids;
}

std::string Runtime::description() const { return pool_->config().description; }

std::string Runtime::broadcast(std::string bytes) const {
  return detail::from_rank_0(communicator(), std::move(bytes));
}

std::vector<std::string> Runtime::gather(const std::string& bytes) const {
  return detail::gather_texts(communicator(), bytes);
}

detail::Communicator& Runtime::communicator() const { return *pool_->config().ranks; }

}  // namespace pinn
