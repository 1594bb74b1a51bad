#include <algorithm>
#include <optional>
#include <stdexcept>

#include <ATen/ops/cat.h>

#include <pinn/derivatives/operators.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/geometry/products.hpp>
#include <pinn/nn/decomposed.hpp>
#include <pinn/problem/detail/condition_parts.hpp>
#include <pinn/problem/detail/sampler.hpp>
#include <pinn/training/march.hpp>

namespace pinn {
namespace {

using detail::AssembledCondition, detail::ConditionParts;

/// Returns an operator that gives the solution, and then its first `derivatives` derivatives in
/// time.
Operator state_of(int axis, int derivatives) {
  return [=](const Tensor& x, const Tensor& u) {
    std::vector<Tensor> columns = u.split(1, 1);
    for (std::int64_t i = 0; i < derivatives * u.size(1); ++i) {
      columns.push_back(jacobian(columns[i], x, 0, axis));
    }
    return at::cat(columns, 1);
  };
}

/// One window's part of a problem.
class Window {
 public:
  Window(const PDE& problem, int axis, const Bounds& box)
      : problem_(problem), axis_(axis), time_(box.lower[axis], box.upper[axis]) {}

  [[nodiscard]] PDE problem(const std::optional<Network>& before, int derivatives) const {
    const During geometry(problem_.geometry(), time_);
    std::vector<Condition> conditions;
    std::optional<std::size_t> first_initial;
    for (const Condition& condition : problem_.conditions()) {
      if (before && is_initial(condition)) {
        first_initial = first_initial.value_or(conditions.size());
      } else if (auto parts = part_of(condition.parts())) {
        conditions.push_back(AssembledCondition(std::move(*parts)));
      }
    }
    if (before) {
      conditions.insert(conditions.begin() + first_initial.value_or(conditions.size()),
                        continuing(*before, geometry, state_of(axis_, derivatives)));
    }
    PDEOptions options = problem_.options();
    options.anchors =
        detail::rows_where(options.anchors, [&](const Point& x) { return has(x[axis_]); });
    return problem_.restated(geometry, std::move(conditions), std::move(options));
  }

 private:
  [[nodiscard]] bool has(double time) const {
    return time >= time_.bounds().lower[0] && time <= time_.bounds().upper[0];
  }

  /// Whether `condition` is an `IC`, or any other that picks only points of the first instant.
  [[nodiscard]] bool is_initial(const Condition& condition) const {
    const ConditionParts& parts = condition.parts();
    if (!parts.selection && !parts.pick) return false;
    const Points rows = detail::Sampler(problem_, 0, 1).rows_of(condition, parts.name).all();
    const auto& [lower, upper] = problem_.geometry().bounds();
    return rows.col(axis_).maxCoeff() - lower[axis_] <= 1e-6 * (upper[axis_] - lower[axis_]);
  }

  [[nodiscard]] std::optional<ConditionParts> part_of(ConditionParts parts) const {
    if (parts.selection && parts.selection->options.num_points > 0) {
      parts.selection->geometry = During(parts.selection->geometry, time_);
    }
    if (parts.selection || parts.pick) return parts;
    parts.rows = detail::rows_where(parts.rows, [&](const Point& row) {
      std::int64_t inside = 0;
      for (std::int64_t i = 0; i < parts.group; ++i) {
        inside += has(row[i * row.size() / parts.group + axis_]) ? 1 : 0;
      }
      if (inside == 0 || inside == parts.group) return inside > 0;
      throw detail::refusal_of(parts.name,
                               "spans several windows of time, so it cannot be marched");
    });
    return parts.rows.rows() > 0 ? std::optional(parts) : std::nullopt;
  }

  [[nodiscard]] Condition continuing(const Network& before, const Geometry& geometry,
                                     const Operator& state) const {
    const PDEOptions& points = problem_.options();
    const std::int64_t own_points =
        points.num_initial > 0 ? 0 : std::max<std::int64_t>(points.num_domain / 10, 32);
    const auto with_state = [before, state](const Points& x, double /*epsilon*/) {
      return detail::side_by_side(x, detail::to_points(before.predict(x, state)));
    };
    return AssembledCondition(
        {.name = "initial",
         .dim = geometry.dim(),
         .residual = [state](auto& x, auto& u,
                             auto& wanted) { return state(x, u).sub(wanted).split(1, 1); },
         .selection =
             detail::Selection{geometry, Region::initial, {.num_points = own_points}, with_state}});
  }

  const PDE& problem_;
  int axis_;
  TimeDomain time_;
};

/// Returns `network` with its inputs scaled from `box` to [−1, 1], as in a subdomain with that
/// support.
FNN scaled_to(const Bounds& box, const FNN& network) {
  FNNOptions options = network.options();
  const Eigen::RowVectorXd centre = (box.lower + box.upper) / 2;
  const Eigen::RowVectorXd squares = (box.upper - centre).array().square();
  options.normalization = {{centre.begin(), centre.end()}, {squares.begin(), squares.end()}};
  return PFNN(network.widths(), network.activation(), std::move(options));
}

}  // namespace

Network march(const Runtime& runtime, const PDE& problem, const FNN& network,
              const MarchOptions& options,
              const std::function<void(Model& model, int window)>& train) {
  const Geometry& geometry = problem.geometry();
  const std::optional<int> axis = geometry.time_axis();
  if (!axis || problem.options().draw || !train || options.derivatives < 0 ||
      options.derivatives > 3) {
    throw std::invalid_argument(
        "march needs a geometry with time that draws its own points, 0 to 3 derivatives, and a "
        "function that trains");
  }
  std::vector counts(geometry.dim(), 1);
  counts[*axis] = options.windows;
  const Partition windows = Partition::grid(geometry, counts);
  const Decomposed whole(network, windows);

  std::optional<Network> before;
  std::vector<Tensor> weights;
  NetworkOptions last;
  for (int window = 0; window < windows.size(); ++window) {
    const Bounds& box = windows.subdomain(window).core;
    Model model(runtime, Window(problem, *axis, box).problem(before, options.derivatives),
                scaled_to(box, network), options.model);
    if (before) model.assign(before->parameters(), before->variables());
    train(model, window);
    const Network& trained = before.emplace(model.network());
    weights.push_back(trained.parameters());
    last = trained.options();
  }
  return {whole, at::cat(weights), geometry.dim(), last};
}

}  // namespace pinn
