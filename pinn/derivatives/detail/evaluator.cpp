#include <stdexcept>

#include <fmt/format.h>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

std::vector<Tensor> Equations::operator()(const Tensor& x, const Tensor& u,
                                          const Tensor& data) const {
  std::vector<Tensor> results = residual(x, u, data).equations;
  if (results.empty()) {
    throw std::invalid_argument(fmt::format("the residual of \"{}\" is an empty list", name));
  }
  if (count != 0 && std::ssize(results) != count) {
    throw std::invalid_argument(fmt::format(
        "the residual of \"{}\" had {} equations and now has {}", name, count, results.size()));
  }
  const std::string what = fmt::format("the residual of \"{}\"", name);
  for (Tensor& result : results) result = per_point(result, x, 1, what);
  return results;
}

}  // namespace pinn::detail
