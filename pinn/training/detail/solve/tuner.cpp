#include <algorithm>
#include <cmath>

#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/finer_rules.hpp>
#include <pinn/training/detail/solve/tuner.hpp>

namespace pinn::detail {
namespace {

/// Variables whose scales are multiplied by this do not move.
constexpr double held = 1e-9;
constexpr std::int64_t few_points = 256;
/// Below this loss, a network has about the size of the solution.
constexpr double near_loss = 1e-3;
constexpr double damping_of_guess = 1e-10;
/// An estimate takes about this many operations for each weight and each node of a nonlocal term.
constexpr double operations_at_a_node = 100;

/// Returns a sampler of held-out points. It has as many interior points as training, but at least
/// `interior`, and `factor` times as many boundary and initial points, each up to `useful_points`.
/// Conditions must find their points among those of the boundary, so those are never few, unless
/// the boundary is two points.
Sampler points_like(const Replica& replica, std::int64_t factor, std::int64_t interior) {
  const Counts training = replica.sampler.counts();
  const std::int64_t most = useful_points(replica.ownership->whole());
  const auto on_edge = [&](std::int64_t count) {
    if (count == 0 || replica.problem.geometry().dim() == 1) return count;
    return std::clamp<std::int64_t>(factor * count, 256, most);
  };
  return replica.sampler.held_out(
      {training.interior == 0 ? 0 : std::min(std::max(training.interior, interior), most),
       on_edge(training.boundary), on_edge(training.initial)},
      factor);
}

/// The solution is measured in the interior, unless the user has given anchors in its place.
Points points_of_solution(const Replica& replica) {
  constexpr std::int64_t count = 2048;
  const Sampler& sampler = replica.sampler;
  const bool has_own =
      replica.problem.options().anchors.rows() > 0 || replica.problem.options().draw;
  if (sampler.counts().interior == 0 && has_own) return sampler.collocation().some(count);
  return sampler.held_out({.interior = count}, 0).interior().all();
}

bool differ(const Eigen::ArrayXd& a, const Eigen::ArrayXd& b, double factor) {
  return (a > factor * b || b > factor * a).any();
}

}  // namespace

Tuner::Tuner(Worker& worker, const Setting& setting)
    : worker_(worker),
      frame_(worker.replica(), points_of_solution(worker.replica()), setting.variations),
      balances_(setting.balances),
      allowance_(setting.allowance),
      few_(worker, points_like(worker.replica(), 4, 1024), few_points, /*is_rough=*/true),
      finder_(worker, frame_, few_) {
  hold_out_points();
}

void Tuner::hold_out_points() {
  held_out_ = std::make_unique<Sample>(worker_,
                                       points_like(worker_.replica(), 2, 2048).with_test_readings(),
                                       2 * useful_points(worker_.replica().ownership->whole()));
}

void Tuner::begin(const std::optional<Scales>& scales) {
  worker_.loss().expect_changes();
  scales_ = scales ? *scales : finder_.guess();
  apply();
}

ByEquation Tuner::users_weights() const {
  const std::vector<double>& weights = worker_.loss().weights();
  return ByEquation::Map(weights.data(), std::ssize(weights));
}

ByEquation Tuner::step_weights() const {
  return balances_ ? ByEquation(users_weights() * balanced_factors()) : users_weights();
}

void Tuner::apply() {
  const ByEquation factors = balances_ ? balanced_factors() : ByEquation();
  worker_.rescale({factors.begin(), factors.end()},
                  frame_.preconditioner(scales_.outputs.spreads,
                                        scales_.variables * (holds_variables_ ? held : 1)));
}

void Tuner::hold_variables(bool holds) {
  holds_variables_ = holds;
  apply();
}

Scales Tuner::measured(const Candidate& now, double least_share) const {
  // A network that is still far from the solution may just not have moved yet.
  return finder_.measure(now.parameters.to(at::kCPU, at::kDouble), scales_,
                         balanced_loss_of(now) > near_loss ? 1 : least_share);
}

bool Tuner::adopt(const Scales& scales, bool memoryless, bool is_large) {
  is_large = is_large || differ(scales.terms, scales_.terms, 3) ||
             differ(scales.outputs.spreads, scales_.outputs.spreads, 3) ||
             differ(scales.variables, scales_.variables, 3);
  if (!memoryless && !is_large) return false;
  scales_ = scales;
  apply();
  if (!memoryless) worker_.reset_optimizer();
  return true;
}

void Tuner::start(double detail) { worker_.set_parameters(finder_.start(scales_.outputs, detail)); }

Tuner::Candidate Tuner::present() {
  const Replica& replica = worker_.replica();
  worker_.loss().expect_changes();
  replica.refresh_copies();
  return {replica.parameters.clone(), residuals_at(replica.parameters), replica.step};
}

Tuner::Candidate Tuner::judged_anew(Candidate candidate) {
  worker_.loss().expect_changes();
  candidate.residuals = residuals_at(candidate.parameters);
  return candidate;
}

double Tuner::users_loss_of(const Candidate& candidate) const {
  return (candidate.residuals.square() * users_weights()).sum();
}

std::int64_t Tuner::linearised_points() const {
  const FNN& network = worker_.replica().ownership->whole();
  const std::int64_t wanted = useful_points(network);
  // Subdomains that got no points would seem to have no equations.
  const std::int64_t least = network.field().subdomains() != nullptr ? wanted : 64;
  for (std::int64_t points = wanted; points >= least; points = points * 3 / 4) {
    double rows = 0;
    double on_autograd = 0;
    for (const Term& term : worker_.loss().terms()) {
      const std::int64_t total = term.points().total();
      std::int64_t count = term.findings().pointwise ? std::min(points, 2 * total + 1024) : total;
      if (term.is_energy()) count = 3 * total;  // on the finer rule
      const auto own = static_cast<double>(count * term.residuals_of_a_row());
      rows += own;
      if (!term.has_fused_jacobian()) on_autograd += own;
    }
    if (allowance_.covers(network, rows, on_autograd / 4)) return points;
  }
  return 0;
}

double Tuner::operations_of_estimate() const {
  const FNN& network = worker_.replica().ownership->whole();
  const auto nodes = static_cast<double>(worker_.loss().pde().findings().nonlocal.nodes);
  const double of_nodes = operations_at_a_node * nodes * static_cast<double>(weight_count(network));
  return std::min(operations_of_step(network, 2 * held_out_->rows()), allowance_.operations) +
         of_nodes * held_out_->rows();
}

std::optional<Sample> Tuner::sample_to_linearise(std::int64_t density) {
  const std::int64_t points = linearised_points();
  if (points == 0) return {};
  const Replica& replica = worker_.replica();
  const int equations = worker_.loss().pde().equations();
  const std::int64_t interior = density * weight_count(replica.ownership->whole()) / equations;
  return Sample(worker_,
                points_like(replica, density, std::max<std::int64_t>(interior, 256 * density)),
                points);
}

ByEquation Tuner::balanced_weights() const {
  return (users_weights() > 0).select(balanced_factors(), 0);
}

double Tuner::loss_on_finer_rules(const Candidate& candidate) {
  const FinerRules finer(worker_.replica());
  return balanced_loss_of(judged_anew(candidate));
}

void Tuner::refine_rules() {
  ++*worker_.replica().context.refinements;
  worker_.forget_loss();
}

Estimate Tuner::estimate() {
  const FinerRules finer(worker_.replica());
  worker_.loss().expect_changes();
  worker_.replica().refresh_copies();
  std::optional<Sample> linearised = sample_to_linearise(3);
  return estimate_of({.worker = worker_,
                      .frame = frame_,
                      .finder = finder_,
                      .scales = scales_,
                      .weights = balanced_weights(),
                      .sample = *held_out_,
                      .linearised = linearised ? &*linearised : nullptr});
}

bool Tuner::refine_guess() {
  std::optional<Sample> sample = sample_to_linearise(1);
  if (!sample) return true;
  start(1);
  const Replica& replica = worker_.replica();
  // The variables stay, since they would follow a network that is still far from the solution.
  Linearisation equations(replica, replica.parameters, *sample, balanced_weights(),
                          frame_.preconditioner(scales_.outputs.spreads, scales_.variables * held));
  if (std::isinf(equations.damp(damping_of_guess))) return true;
  Moments found = frame_.moments_after(equations.correction().direction, replica.parameters);
  if (!found.means.allFinite() || !found.spreads.allFinite()) return true;

  // Newton's method overshoots where a term is far from linear, as radiation is. So a mean moves
  // only so far, unless the last round pointed to the same place.
  const Moments before = scales_.outputs;
  const Eigen::ArrayXd move = found.means - before.means;
  Eigen::ArrayXd reach = (0.7 * before.means.abs()).max(3 * found.spreads);
  if (aim_.size() > 0) {
    reach = ((found.means - aim_).abs() < 0.1 * move.abs()).select(move.abs(), reach);
  }
  aim_ = std::exchange(found.means, before.means + move.min(reach).max(-reach));
  scales_ = finder_.about(found, scales_);
  apply();
  return !differ(scales_.outputs.spreads, before.spreads, 2) &&
         (move.abs() <= scales_.outputs.spreads).all();
}

}  // namespace pinn::detail
