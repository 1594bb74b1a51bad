#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/checksum.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/settings.hpp>

namespace pinn::detail {
namespace {

std::vector<double> list_of(const Eigen::RowVectorXd& point) {
  return {point.begin(), point.end()};
}

std::string data_of(const PDE& problem) {
  std::vector<std::string> sets;
  for (const Condition& condition : problem.conditions()) {
    const Observations* data = condition.observations();
    if (data == nullptr) continue;
    sets.push_back(fmt::format("{} rows of checksum {:x} in batches of {}", data->rows.rows(),
                               checksum(std::span(data->rows.data(), data->rows.size())),
                               data->batch_size));
  }
  return fmt::format("[{}]", fmt::join(sets, ", "));
}

}  // namespace

std::string settings_of(const Replica& replica) {
  const PDEOptions& points = replica.problem.options();
  const Bounds& bounds = replica.problem.geometry().bounds();
  return fmt::format(
      "layers: {}\nactivation: {}\nprecision: {}\nseed: {}\nbounds: {} to {}\n"
      "{}: {}\nnum_boundary: {}\nnum_test: {}\ntrain_distribution: {}\nbatch_size: {}\n"
      "scaling: {}\ndata: {}\n",
      replica.fnn.layers(), replica.fnn.activation(), name_of(replica.options.precision),
      replica.options.seed, list_of(bounds.lower), list_of(bounds.upper),
      points.scaling == Scaling::weak ? per_replica_points : "num_domain", points.num_domain,
      points.num_boundary, points.num_test, name_of(points.train_distribution), points.batch_size,
      points.scaling == Scaling::weak ? "weak" : "strong", data_of(replica.problem));
}

std::string settings_of(const Loss& loss, const std::vector<std::string>& metrics,
                        const Adam& adam) {
  return fmt::format("terms: {}\nloss_weights: {}\nmetrics: {}\nAdam (lr, betas, epsilon): {}\n",
                     loss.names(), loss.weights(), metrics,
                     std::array{adam.lr, adam.beta1, adam.beta2, adam.epsilon});
}

}  // namespace pinn::detail
