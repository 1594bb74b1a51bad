#include <stdexcept>
#include <utility>

#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/network.hpp>

namespace pinn {
namespace {

constexpr std::int64_t block_size = 1024;

}  // namespace

Network::Network(FNN fnn, const Tensor& parameters, int dim)
    : fnn_(std::move(fnn)), parameters_(parameters.detach().clone()), dim_(dim) {
  const std::int64_t count = detail::architecture_of(fnn_).parameters;
  const at::ScalarType dtype = parameters.scalar_type();
  if (parameters.sizes().equals({count}) && (dtype == at::kFloat || dtype == at::kDouble)) return;
  throw std::invalid_argument(fmt::format(
      "the network needs float32 or float64 parameters of shape ({}), not {} of shape {}", count,
      c10::toString(dtype), detail::shape_of(parameters)));
}

Tensor Network::in_blocks(const Tensor& x, const Field& field) const {
  if (x.dim() != 2 || x.size(1) != dim_) {
    throw std::invalid_argument(
        fmt::format("predict needs points of shape (N, {}), not {}", dim_, detail::shape_of(x)));
  }
  Tensor result;
  std::int64_t done = 0;
  for (const Tensor& block : x.detach().split(block_size)) {
    const Tensor values = field(block.to(parameters_.scalar_type(), false, /*copy=*/true)).detach();
    if (!result.defined()) result = at::empty({x.size(0), values.size(1)}, values.options());
    result.narrow(0, done, block.size(0)).copy_(values);
    done += block.size(0);
  }
  return result;
}

Tensor Network::predict(const Tensor& x) const {
  // A transform may differentiate, as when it turns a stream function into velocities.
  if (fnn_.transforms().input || fnn_.transforms().output) {
    return predict(x, [](const Tensor& /*x*/, const Tensor& u) { return u; });
  }
  return in_blocks(x,
                   [&](const Tensor& block) { return detail::forward(fnn_, parameters_, block); });
}

Tensor Network::predict(const Tensor& x, const Operator& op) const {
  const c10::AutoGradMode differentiable(true);
  return in_blocks(x, [&](const Tensor& block) {
    const Tensor u = detail::forward(fnn_, parameters_, block.requires_grad_());
    return detail::per_point(op(block, u), block, detail::any_columns, "the operator's result");
  });
}

Tensor Network::predict(const Points& x) const {
  return predict(detail::to_tensor(x, parameters_.scalar_type()));
}

Tensor Network::predict(const Points& x, const Operator& op) const {
  return predict(detail::to_tensor(x, parameters_.scalar_type()), op);
}

}  // namespace pinn
