#include <algorithm>
#include <cmath>
#include <utility>

#include <pinn/derivatives/detail/planning.hpp>
#include <pinn/derivatives/detail/tracing/recorder.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {

Planning::Planning(FNN fnn, Equations equations)
    : fnn_(std::move(fnn)), equations_(std::move(equations)), network_(architecture_of(fnn_)) {}

bool Planning::refresh(const Request& request) {
  if (request.is_unchanged && std::ranges::equal(request.weights, weights_)) return false;
  bool changed = false;
  timed(Phase::recording, [&] {
    // Two points suffice to see whether the functions still treat points alike and independently.
    const Tensor& points = request.on_host.defined() ? request.on_host : request.points;
    Formulas formulas = record(fnn_, equations_, points.slice(0, 0, 2).cpu());
    changed = formulas != formulas_ || !std::ranges::equal(request.weights, weights_);
    if (!changed) return;
    plan_ = make_plan(formulas, fnn_.layers().back(), request.weights);
    plans_for_terms_.clear();
    formulas_ = std::move(formulas);
    weights_.assign(request.weights.begin(), request.weights.end());
  });
  return changed;
}

const Plan& Planning::plan_for(int term) {
  if (!plans_for_terms_.contains(term)) {
    plans_for_terms_[term] =
        make_plan_for(formulas_, fnn_.layers().back(), term, std::sqrt(weights_[term]));
  }
  return plans_for_terms_[term];
}

}  // namespace pinn::detail
