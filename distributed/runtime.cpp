#include <utility>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/assembly.hpp>
#include <pinn/distributed/detail/mpi.hpp>
#include <pinn/distributed/runtime.hpp>

namespace pinn {

bool under_mpi() { return detail::launched_by_mpi(); }

Runtime::Runtime(const RuntimeOptions& options) : team_(detail::assemble(options)) {}

Runtime::Runtime(std::shared_ptr<detail::Team> team) : team_(std::move(team)) {}

int Runtime::rank() const { return communicator().rank(); }

int Runtime::ranks() const { return communicator().size(); }

int Runtime::replicas() const { return team_->members().front().hosts->size(); }

int Runtime::threads() const { return team_->charter().threads; }

Strategy Runtime::strategy() const { return team_->charter().strategy; }

std::vector<std::string> Runtime::devices() const {
  std::vector<std::string> ids;
  for (const detail::Member& member : team_->members()) ids.push_back(member.id);
  return ids;
}

std::string Runtime::description() const { return team_->charter().description; }

std::string Runtime::broadcast(std::string bytes) const {
  return detail::from_rank_0(communicator(), std::move(bytes));
}

std::vector<std::string> Runtime::gather(const std::string& bytes) const {
  return detail::gather_texts(communicator(), bytes);
}

detail::Communicator& Runtime::communicator() const { return *team_->charter().ranks; }

}  // namespace pinn
