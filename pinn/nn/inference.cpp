#include <utility>

#include <ATen/ops/cat.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/team.hpp>
#include <pinn/nn/inference.hpp>

namespace pinn {

Tensor predict(const Runtime& runtime, const Network& network, const Tensor& x,
               const Operator& op) {
  detail::Communicator& ranks = runtime.communicator();
  const Tensor parameters = network.parameters();
  detail::require_same(ranks, fmt::format("a network {} with weights of checksum {:x}",
                                          network.fnn().layers(), detail::checksum_of(parameters)));
  detail::together(ranks, [&] {
    if (ranks.rank() == 0) detail::require_points(x, network.dim());
  });
  const Tensor points = detail::from_rank_0(ranks, x);

  detail::Team& team = runtime.team();
  std::vector<Tensor> parts(team.size());
  detail::together(ranks, [&] {
    team.each([&](int i) {
      const detail::Member& member = team.members()[i];
      const Shard mine = shard_of(points.size(0), member.hosts->rank(), member.hosts->size());
      const Network replica(network.fnn(), parameters.to(member.device), network.dim());
      parts[i] = replica.predict(points.slice(0, mine.begin, mine.end), op);
    });
  });
  return at::cat(detail::gather(ranks, at::cat(parts)));
}

Tensor predict(const Runtime& runtime, const Network& network, const Points& x,
               const Operator& op) {
  return predict(runtime, network, detail::to_tensor(x, at::kDouble), op);
}

Operator as_operator(Residual residual) {
  return [residual = std::move(residual)](const Tensor& x, const Tensor& u) {
    std::vector<Tensor> columns = residual(x, u).equations;
    for (Tensor& column : columns) column = detail::per_point(column, x, 1, "the residual");
    return at::cat(columns, 1);
  };
}

}  // namespace pinn
