#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <pinn/problem/detail/sampler.hpp>
#include <pinn/problem/pde.hpp>

namespace pinn {
namespace {

void check_count(std::int64_t count, std::string_view name) {
  if (count >= 0 && count <= std::int64_t{1} << 40) return;
  throw std::invalid_argument(fmt::format("{} is {}, but must be from 0 to 2^40", name, count));
}

}  // namespace

PDE::PDE(Geometry geometry, Residual residual, std::vector<Condition> conditions,
         PDEOptions options)
    : geometry_(std::move(geometry)),
      residual_(std::move(residual)),
      conditions_(std::move(conditions)),
      options_(std::move(options)) {
  if (!residual_) throw std::invalid_argument("the PDE's residual is an empty function");
  check_count(options_.num_domain, "num_domain");
  check_count(options_.num_boundary, "num_boundary");
  check_count(options_.num_test, "num_test");
  detail::check_batch_size(options_.batch_size);
  if (options_.num_domain + options_.num_boundary == 0) {
    throw std::invalid_argument("the PDE has no points: num_domain and num_boundary are both 0");
  }
  for (const Condition& condition : conditions_) {
    if (condition.dim() == geometry_.dim()) continue;
    throw std::invalid_argument(
        fmt::format("the condition \"{}\" has points of dimension {}, but the PDE's have {}",
                    condition.name(), condition.dim(), geometry_.dim()));
  }
}

}  // namespace pinn
