#include <functional>
#include <utility>

#include <ATen/ops/cat.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/device_pool.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/prediction/detail/inference.hpp>

namespace pinn {
namespace {

using Work = std::function<Tensor(const Network& replica, const Tensor& rows, at::Device device)>;

/// Gives each replica its share of rank 0's rows, and every rank all the results.
Tensor spread(const Runtime& runtime, const Network& network, const Tensor& first_ranks_rows,
              const Work& work) {
  detail::Communicator& ranks = runtime.communicator();
  const Tensor parameters = network.parameters();
  detail::require_same(ranks, fmt::format("a network {} with weights of checksum {:x}",
                                          network.fnn().layers(), detail::checksum_of(parameters)));
  const Tensor rows = detail::from_rank_0(ranks, first_ranks_rows);

  detail::DevicePool& pool = runtime.pool();
  std::vector<Tensor> parts(pool.size());
  detail::together(ranks, [&] {
    pool.each([&](int i) {
      const detail::DeviceContext& device_context = pool.contexts()[i];
      const Shard mine =
          shard_of(rows.size(0), device_context.hosts->rank(), device_context.hosts->size());
      parts[i] = work(
          {network.fnn(), parameters.to(device_context.device), network.dim(), network.options()},
          rows.slice(0, mine.begin, mine.end), device_context.device);
    });
  });
  return at::cat(detail::gather(ranks, at::cat(parts)));
}

}  // namespace

Tensor predict(const Runtime& runtime, const Network& network, const Tensor& x,
               const Operator& op) {
  detail::together(runtime.communicator(), [&] {
    if (runtime.rank() == 0) detail::require_points(x, network.dim());
  });
  return spread(runtime, network, x, [&](const Network& replica, const Tensor& points, at::Device) {
    return replica.predict(points, op);
  });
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

Tensor detail::residuals_at(const Runtime& runtime, const Network& network, const Tensor& rows,
                            const DataResidual& residual) {
  const auto work = [&](const Network& replica, const Tensor& mine, at::Device device) {
    std::vector<Tensor> blocks = mine.split(block_size(device));
    for (Tensor& block : blocks) {
      const Tensor data = block.slice(1, replica.dim());
      const Operator op = as_operator([&](const Tensor& x, const Tensor& u) {
        return residual(x, u, data.to(x.options(), false, /*copy=*/true));
      });
      block = replica.predict(block.slice(1, 0, replica.dim()), op);
    }
    return at::cat(blocks);
  };
  return spread(runtime, network, rows, work);
}

}  // namespace pinn
