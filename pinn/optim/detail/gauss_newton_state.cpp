#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/ops/full.h>
#include <fmt/format.h>

#include <pinn/optim/detail/method.hpp>
#include <pinn/optim/detail/normal_equations.hpp>

namespace pinn::detail {
namespace {

constexpr double least_damping = 1e-22;
constexpr double most_damping = 1e10;
constexpr const char* whole_at_name = "gauss_newton.whole_at";

/// The parameters and loss to which a step with one damping leads.
struct Proposal {
  Tensor parameters;
  double loss = std::numeric_limits<double>::infinity();
  /// The loss that the step would give if the residuals were linear in the parameters.
  double predicted = 0;
  int corrections = 0;
};

/// One step's problem: the residuals near some parameters.
class Neighbourhood {
 public:
  Neighbourhood(Objective& objective, const Trial& here, const GaussNewton& options,
                const Sparsity& sparsity, Truncation* truncation)
      : objective_(objective),
        here_(here),
        options_(options),
        slope_(objective.expand(here.parameters)),
        residuals_(objective.residuals(here.parameters)) {
    timed(Phase::update, [&] {
      // An energy's slope need not lie among the rows.
      equations_ = normal_equations_at(objective, here, sparsity, options.memory_limit,
                                       slope_.defined() ? nullptr : truncation);
    });
  }

  /// Returns the best step for this damping. The loss of a small network is a narrow, curved
  /// valley, which a straight step soon leaves. So the step δ is solved for again, with r + (r(θ +
  /// δ) − r − Jδ) in the place of r. That costs a small part of a step, and lets the damping be
  /// smaller by many orders. The first correction is the geodesic acceleration.
  [[nodiscard]] Proposal propose(double damping) const {
    Proposal best;
    bool is_regular = false;
    timed(Phase::update, [&] { is_regular = equations_->damp(damping); });
    if (!is_regular) return best;
    Tensor right_side = residuals_;
    const Tensor downhill = slope_.defined() ? equations_->inverse_times(slope_.neg()) : slope_;
    for (int idle = 0;; ++best.corrections) {
      const Tensor step = equations_->solve(right_side);
      if (slope_.defined()) step.add_(downhill);
      objective_.agree(step);
      const Tensor change = equations_->change_of_residuals(step);
      if (best.corrections == 0) best.predicted = prediction_for(step, change);
      const Tensor tried = here_.parameters.add(step.to(here_.parameters.scalar_type()));
      const Tensor found = objective_.residuals(tried);
      const double loss = slope_.defined() ? objective_.at(tried).loss : sum_of(found.dot(found));
      // An energy has no natural zero, so it is measured from a little below the prediction.
      const double zero = slope_.defined() ? std::lerp(here_.loss, best.predicted, 1.1) : 0;
      idle = loss - zero < 0.9 * (best.loss - zero) ? 0 : idle + 1;
      if (loss < best.loss || !options_.adaptive) {
        best.parameters = tried;
        best.loss = loss;
      }
      const bool is_done =
          idle == 2 || (success_of(best) > 0.95 && loss - zero < 1.5 * (best.predicted - zero));
      if (best.corrections == options_.corrections || !std::isfinite(loss)) return best;
      if (is_done && options_.adaptive) return best;
      right_side = found.sub(change);
    }
  }

  /// Returns the gain ratio: the actual decrease of the loss over the predicted decrease.
  [[nodiscard]] double success_of(const Proposal& proposal) const {
    return (here_.loss - proposal.loss) / (here_.loss - proposal.predicted);
  }

 private:
  [[nodiscard]] double sum_of(const Tensor& share) const {
    objective_.sum(share.view({1}));
    return share.item<double>();
  }

  /// Returns the loss after `step`, if that changed the residuals by just `change`.
  [[nodiscard]] double prediction_for(const Tensor& step, const Tensor& change) const {
    const Tensor after = residuals_.add(change);
    if (!slope_.defined()) return sum_of(after.dot(after));
    return here_.loss + sum_of(change.dot(after.add(residuals_)).add(slope_.dot(step), 2));
  }

  Objective& objective_;
  const Trial& here_;
  const GaussNewton& options_;
  /// The part of the gradient that is an energy's, or undefined.
  Tensor slope_;
  Tensor residuals_;
  std::unique_ptr<NormalEquations> equations_;
};

/// Returns the factor by which to multiply the damping. The fewer corrections a good step needed,
/// the less the next is damped.
double change_of_damping(double success, int corrections) {
  if (success < 0.6) return success < 0.25 ? 2 : 1;
  if (corrections <= 2) return 0.2;
  return corrections <= 6 ? 0.5 : 0.8;
}

class GaussNewtonState final : public Search {
 public:
  GaussNewtonState(const GaussNewton& options, Sparsity sparsity)
      : options_(options), sparsity_(std::move(sparsity)), damping_(options.damping) {}

  std::variant<Trial, Stop> step(Objective& objective, const Trial& here) override {
    if (here.loss == 0 && !objective.any(here.gradient.ne(0))) return Stop::small_gradient;
    Truncation truncation{.damping = damping_, .may_pay = damping_ > 100 * whole_at_};
    const Neighbourhood near(objective, here, options_, sparsity_,
                             options_.adaptive ? &truncation : nullptr);
    if (truncation.has_failed) whole_at_ = damping_;
    if (!options_.adaptive) {
      const Proposal proposal = near.propose(damping_);
      if (!proposal.parameters.defined()) return Stop::no_progress;
      return objective.at(proposal.parameters);
    }
    while (damping_ < most_damping) {
      if (const Proposal proposal = near.propose(damping_); proposal.loss < here.loss) {
        // The step may still fail, if it takes a variable past a bound.
        if (Trial next = objective.at(proposal.parameters); next.loss < here.loss) {
          damping_ *= change_of_damping(near.success_of(proposal), proposal.corrections);
          damping_ = std::max(damping_, least_damping);
          return next;
        }
      }
      damping_ *= 4;
    }
    restart();
    return Stop::no_progress;
  }

  void restart() override {
    damping_ = options_.damping;
    whole_at_ = 0;
  }

  void save(State& state) const override {
    state.put("gauss_newton.damping", at::full({1}, damping_, at::kDouble));
    state.put(whole_at_name, at::full({1}, whole_at_, at::kDouble));
  }

  void load(const State& state) override {
    damping_ = std::clamp(state.get("gauss_newton.damping", {1}).item<double>(), least_damping,
                          most_damping);
    whole_at_ =
        state.arrays.contains(whole_at_name) ? state.get(whole_at_name, {1}).item<double>() : 0;
  }

  [[nodiscard]] std::string_view name() const override { return "Gauss-Newton"; }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("damping: {}\nadaptive: {}\ncorrections: {}\nmemory_limit: {}\n",
                       options_.damping, options_.adaptive, options_.corrections,
                       options_.memory_limit);
  }

 private:
  GaussNewton options_;
  Sparsity sparsity_;
  double damping_;
  /// The damping at which truncating the Jacobian last failed, or 0.
  double whole_at_ = 0;
};

}  // namespace

std::unique_ptr<Method> start(const GaussNewton& options, const Subject& subject) {
  require_option(options.damping >= least_damping && options.damping < most_damping,
                 "Gauss-Newton's damping", options.damping, "from 1e-22 to below 1e10");
  require_option(options.corrections >= 0, "Gauss-Newton's corrections", options.corrections,
                 "0 or more");
  require_option(options.memory_limit >= 0, "Gauss-Newton's memory_limit",
                 static_cast<double>(options.memory_limit), "0 or more");
  return std::make_unique<GaussNewtonState>(options, subject.sparsity);
}

}  // namespace pinn::detail
