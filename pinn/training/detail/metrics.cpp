#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ATen/ops/zeros.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/metrics.hpp>

namespace pinn::detail {
namespace {

/// What a rank measures on its own points: a row of a table with one row for each rank.
enum Column : std::uint8_t { squared_error, squared_truth, count, largest_error, columns };

double total(const Tensor& table, Column column) {
  return table.select(1, column).sum().item<double>();
}

using Metric = double (*)(const Tensor& table);

constexpr Names<Metric, 3> metrics{
    {{"l2 relative error",
      [](const Tensor& t) { return std::sqrt(total(t, squared_error) / total(t, squared_truth)); }},
     {"mean squared error",
      [](const Tensor& t) { return total(t, squared_error) / total(t, count); }},
     {"max absolute error",
      [](const Tensor& t) { return t.select(1, largest_error).max().item<double>(); }}}};

void measure(const Replica& replica, const Points& points, const Tensor& row) {
  if (points.rows() == 0) return;
  const Tensor x = to_tensor(points, replica.parameters.scalar_type());
  const Tensor u = replica.network(replica.device_context.device).predict(x);
  const Tensor truth = true_solution(replica.problem, x, u.size(1)).to(at::kDouble);
  const Tensor error = u.sub(truth);
  row[squared_error].copy_(error.square().sum());
  row[squared_truth].copy_(truth.square().sum());
  row[count].fill_(error.numel());
  row[largest_error].copy_(error.abs().max());
}

}  // namespace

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
