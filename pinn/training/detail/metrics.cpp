#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/metrics.hpp>

namespace pinn::detail {
namespace {

/// What a rank measures on its own points: a row of a table with one row for each rank. The
/// "finite" sums take NaN as zero, and percentages are of the truth's size.
enum Column : std::uint8_t {
  squared_error,
  squared_truth,
  finite_error,
  finite_truth,
  count,
  largest_error,
  error_by_row,
  rows,
  percentage,
  squared_percentage,
  largest_percentage,
  columns
};

double ratio(const Tensor& table, Column above, Column below) {
  return table.select(1, above).sum().div(table.select(1, below).sum()).item<double>();
}

double largest(const Tensor& table, Column column) {
  return table.select(1, column).max().item<double>();
}

using Metric = double (*)(const Tensor& table);

constexpr Metric mean_square = [](const Tensor& t) { return ratio(t, squared_error, count); };

constexpr Names<Metric, 9> metrics{
    {{"l2 relative error",
      [](const Tensor& t) { return std::sqrt(ratio(t, squared_error, squared_truth)); }},
     {"nanl2 relative error",
      [](const Tensor& t) { return std::sqrt(ratio(t, finite_error, finite_truth)); }},
     {"mean l2 relative error", [](const Tensor& t) { return ratio(t, error_by_row, rows); }},
     {"mean squared error", mean_square},
     {"MSE", mean_square},
     {"max absolute error", [](const Tensor& t) { return largest(t, largest_error); }},
     {"MAPE", [](const Tensor& t) { return ratio(t, percentage, count); }},
     {"max APE", [](const Tensor& t) { return largest(t, largest_percentage); }},
     {"APE SD", [](const Tensor& t) {
        const double mean = ratio(t, percentage, count);
        return std::sqrt(std::max(ratio(t, squared_percentage, count) - mean * mean, 0.0));
      }}}};

/// Returns the row of the table for a `prediction` at some points.
Tensor measures_of(const Tensor& truth, const Tensor& prediction) {
  const Tensor sizes = truth.abs().to(at::kDouble);
  const Tensor errors =
      prediction.sub(truth.is_complex() ? truth : truth.to(at::kDouble)).abs().to(at::kDouble);
  const auto by_row = [](const Tensor& all) { return all.reshape({all.size(0), -1}).norm(2, 1); };
  const Tensor percentages =
      errors.mul(100).div(sizes.clamp_min(epsilon_of(prediction.scalar_type())));
  return at::stack({errors.square().sum(), sizes.square().sum(), errors.nan_to_num().square().sum(),
                    sizes.nan_to_num().square().sum(), errors.new_full({}, errors.numel()),
                    errors.max(), by_row(errors).div(by_row(sizes)).sum(),
                    errors.new_full({}, errors.size(0)), percentages.sum(),
                    percentages.square().sum(), percentages.max()});
}

void measure(const Replica& replica, const Points& points, const Tensor& row) {
  if (points.rows() == 0) return;
  const Tensor x = to_tensor(points, replica.parameters.scalar_type());
  const Tensor u = replica.network(replica.device_context.device).predict(x);
  row.copy_(measures_of(true_solution(replica.problem, x, u.size(1)), u));
}

}  // namespace

double metric_of(std::string_view name, const Tensor& truth, const Tensor& prediction) {
  return value_named(metrics, name, "metric")(measures_of(truth, prediction).unsqueeze(0));
}

Tensor true_solution(const PDE& problem, const Tensor& x, std::int64_t columns) {
  return per_point(problem.options().solution(x), x, columns, "the PDE's solution").detach();
}

Metrics::Metrics(const Replica& replica, const std::vector<std::string>& names)
    : replica_(replica) {
  for (const std::string& name : names) {
    names_.emplace_back(name_of(metrics, value_named(metrics, name, "metric")));
  }
  if (replica.problem.options().solution) {
    measure(replica, replica.local_points(set_of(replica.sampler.test().some(64))).rows,
            at::zeros({columns}, at::kDouble));
  } else if (!names_.empty()) {
    throw std::invalid_argument("metrics need the true solution: set it in the PDE's options");
  }
}

std::vector<double> Metrics::evaluate() const {
  if (names_.empty()) return {};
  Communicator& ranks = *replica_.device_context.hosts;
  const Tensor table = at::zeros({ranks.size(), columns}, at::kDouble);
  together(ranks, [&] {
    measure(replica_, replica_.local_points(replica_.sampler.test()).rows, table[ranks.rank()]);
  });
  ranks.allreduce(table);
  std::vector<double> values(names_.size());
  std::ranges::transform(names_, values.begin(), [&](const std::string& name) {
    return value_named(metrics, name, "metric")(table);
  });
  return values;
}

}  // namespace pinn::detail
