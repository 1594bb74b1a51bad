#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/solve/diagnosis.hpp>

namespace pinn::detail {
namespace {

/// Past this relative residual, a set of observations or an energy is not met.
constexpr double unmet_misfit = 0.5;
/// Below about these errors, rounding ends the gains in float32 and in float64.
constexpr double floor_of_float32 = 1e-3;
constexpr double floor_of_float64 = 1e-8;
/// A misfit is too large if it is this many times the noise, and this many deviations too high.
constexpr double excess_of_misfit = 1.2;
constexpr double unlikely_score = 4;
/// Two variables cannot be told apart if they are correlated this much, and their deviations are
/// this share of their values.
constexpr double tied_correlation = 0.99;
constexpr double vague_share = 0.25;

class Diagnosis {
 public:
  Diagnosis(const Worker& worker, const Estimate& estimate, const Course& course)
      : worker_(worker), replica_(worker.replica()), estimate_(estimate), course_(course) {}

  Report report() && {
    report_.error = estimate_.errors.maxCoeff();
    report_.target = course_.target;
    report_.worst_design = estimate_.worst_design;
    const auto outputs = static_cast<int>(estimate_.errors.size());
    for (int i = 0; i < outputs; ++i) {
      report_.outputs.push_back({output_name(replica_.problem, i, outputs), estimate_.errors[i]});
    }
    for (int i = 0; const std::string& name : worker_.loss().names()) {
      report_.terms.push_back({name, estimate_.residuals[i], estimate_.relative[i]});
      ++i;
    }
    check_error();
    check_terms();
    check_uniqueness();
    check_corners();
    check_slices();
    check_variables();
    if (estimate_.error_bars) {
      state(*estimate_.error_bars);
      check_noise(*estimate_.error_bars);
      check_correlations();
    }
    report_.converged = report_.warnings.empty();
    return std::move(report_);
  }

 private:
  template <class... Arguments>
  void warn(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    report_.warnings.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }

  [[nodiscard]] std::string remedy() const {
    const std::string network =
        replica_.fnn.field().subdomains() != nullptr ? "of subdomains" : text_of(replica_.fnn);
    const bool is_single = replica_.options.precision == Precision::float32;
    if (course_.stop == Stop::tolerance) return "lower the tolerance, or give error in its place";
    if (course_.has_coarse_rules) {
      return "a quadrature is too coarse; give it more nodes, or split an integral at its kink";
    }
    if (course_.overfits) return "the network fits only its own points, so give it more of them";
    if (is_single && (has_levelled_off(course_.stop) || report_.error < floor_of_float32)) {
      return "float32 holds it back, so use float64";
    }
    if (report_.error < floor_of_float64) return "rounding allows little more, so ask for less";
    if (!replica_.may_grow && !course_.is_second_order) {
      return fmt::format(
          "the network {} is trained without Gauss-Newton, which needs a smaller one or more time; "
          "try that, or leave the network to solve",
          network);
    }
    if (!has_levelled_off(course_.stop))
      return fmt::format("{}, so let it run longer", text_of(course_.stop));
    if (!replica_.may_grow) {
      return fmt::format(
          "the network {} has stalled and may hold it back; give a wider one, or leave the network "
          "to solve",
          network);
    }
    return "a larger network did not help, so look for a corner, a jump or a contradiction";
  }

  void check_error() {
    if (report_.error <= report_.target) return;
    const auto& until = course_.good_until;
    warn("the error is above its target{}: {}",
         until ? fmt::format(" from the time {:.3g} on", *until) : "", remedy());
  }

  void check_terms() {
    const ByEquation loose =
        flags_of_observations(worker_.loss()) + flags_of_energies(worker_.loss());
    std::vector<std::string> unmet;
    for (Eigen::Index i = 0; i < loose.size(); ++i) {
      const double most = loose[i] > 0 ? unmet_misfit : std::max(unmet_residual, report_.target);
      if (estimate_.relative[i] <= most || worker_.loss().weights()[i] == 0) continue;
      unmet.push_back(fmt::format("\"{}\" by {:.2g} of its size", report_.terms[i].name,
                                  estimate_.relative[i]));
    }
    if (unmet.empty()) return;
    warn(
        "it misses {}; {}the problem may have no solution, so check signs, units and whether the "
        "conditions contradict each other",
        fmt::join(unmet, ", "),
        has_levelled_off(course_.stop) ? "" : "if more steps do not mend that, ");
  }

  void check_uniqueness() {
    if (estimate_.is_zero) {
      warn(
          "the solution is the trivial one, zero everywhere; check the sources, or for a mode fix "
          "its value at a point");
    }
    if (!estimate_.is_linearised) {
      warn(
          "the problem is too large to linearise in the time and memory that there are, so the "
          "error follows from the residuals alone; allow more time, or check it by other means");
      return;
    }
    std::vector<std::string> loose;
    loose.reserve(estimate_.undetermined.size());
    const auto outputs = std::ssize(report_.outputs);
    for (const int i : estimate_.undetermined) {
      loose.push_back(i < outputs ? report_.outputs[i].name
                                  : replica_.context.trained[i - outputs]);
    }
    if (loose.empty()) return;
    warn(
        "other values of {} fit the equations as well; the problem may have many solutions, so "
        "look for a missing condition or observation",
        fmt::join(loose, ", "));
  }

  /// A corner's features have square-integrable first derivatives, but not second ones. So a plate
  /// that is made of them can meet its equation with infinite bending energy: Sapondzhyan's
  /// paradox.
  void check_corners() {
    const std::vector<FNN> networks = replica_.fnn.field().networks(replica_.fnn);
    if (networks.empty() || networks.front().options().corners.empty()) return;
    if (!worker_.loss().pde().findings().has_higher_derivatives) return;
    warn(
        "beyond second order, an equation can have a second solution of infinite energy at a "
        "re-entrant corner; round the corner, or give a network without corners");
  }

  void check_slices() {
    const auto [axis, lower, upper, residual, usual] = estimate_.worst_slice;
    const bool matters =
        residual > 3 * std::max(unmet_residual, report_.target) || report_.error > report_.target;
    if (!matters || residual <= 10 * usual) return;
    const bool is_time = replica_.problem.geometry().time_axis() == axis;
    warn("the residual is {:.0f} times its usual size where {} is from {:.3g} to {:.3g}; {}",
         residual / usual, axis_name(replica_.problem, axis), lower, upper,
         is_time ? "try a shorter span of time, or march"
                 : "look for a corner, a jump or a thin layer there");
  }

  void check_variables() {
    const Tensor values = replica_.variables().cpu();
    for (int i = 0; const Variable& variable : worker_.variables()) {
      const Tensor value = values[i++];
      const auto is = [&](double number) { return value.eq(number).item<bool>(); };
      if (is(variable.bounds().lower) || is(variable.bounds().upper)) {
        warn("the variable \"{}\" is at its bound, {:.6g}; widen that, or start it elsewhere",
             variable.name(), value.item<double>());
      } else if (is(variable.initial())) {
        warn("the variable \"{}\" has not moved; check that a term depends on it", variable.name());
      }
    }
  }

  void state(const ErrorBars& bars) {
    const Eigen::VectorXd deviations = bars.covariance.diagonal().cwiseSqrt();
    const std::vector<double> values = values_of(replica_.variables().cpu());
    for (int i = 0; const std::string& name : replica_.context.trained) {
      const bool is_loose =
          std::ranges::count(estimate_.undetermined, std::ssize(report_.outputs) + i) > 0;
      report_.unknowns.push_back({name, values[i], is_loose ? INFINITY : deviations[i]});
      ++i;
    }
    report_.correlations = bars.covariance.cwiseQuotient(deviations * deviations.transpose());
    const ByEquation observed = flags_of_observations(worker_.loss());
    for (Eigen::Index i = 0; i < observed.size(); ++i) {
      if (observed[i] > 0) report_.noise[report_.terms[i].name] = bars.noise[i];
    }
    report_.changes = bars.changes;
  }

  /// The cube root of a χ² is close to normal (Wilson and Hilferty, 1931).
  void check_noise(const ErrorBars& bars) {
    for (Eigen::Index i = 0; i < bars.noise.size(); ++i) {
      const double ratio = bars.scatter[i] / bars.noise[i];
      const double variance = 2 / (9 * std::max(bars.freedom[i], 1.0));
      const double score = (std::cbrt(ratio * ratio) - 1 + variance) / std::sqrt(variance);
      const bool is_too_large = ratio > excess_of_misfit && score > unlikely_score;
      if (!is_too_large) continue;
      warn(
          "the misfit of \"{}\" is {:.2g} times what its noise explains, so the deviations are too "
          "small; the equations may be wrong, or sigma too low",
          report_.terms[i].name, ratio);
    }
  }

  void check_correlations() {
    const std::vector<Report::Unknown>& unknowns = report_.unknowns;
    const auto is_vague = [&](Eigen::Index i) {
      return unknowns[i].deviation > vague_share * std::abs(unknowns[i].value);
    };
    for (Eigen::Index i = 0; i < std::ssize(unknowns); ++i) {
      for (Eigen::Index k = 0; k < i; ++k) {
        const double correlation = report_.correlations(i, k);
        const bool is_tied = std::abs(correlation) > tied_correlation;
        if (!is_tied || !is_vague(i) || !is_vague(k)) continue;
        warn(
            "the observations cannot tell {} from {}, whose correlation is {:.4f}; fix one of "
            "them, or observe something that depends on one alone",
            unknowns[k].name, unknowns[i].name, correlation);
        break;
      }
    }
  }

  const Worker& worker_;
  const Replica& replica_;
  const Estimate& estimate_;
  const Course& course_;
  Report report_;
};

}  // namespace

Report report_on(const Worker& worker, const Estimate& estimate, const Course& course) {
  return Diagnosis(worker, estimate, course).report();
}

}  // namespace pinn::detail
