#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {
namespace {

/// Conditions that share a name are numbered from 0.
std::string unique_name(const std::vector<Condition>& conditions, std::ptrdiff_t index) {
  const std::string& name = conditions[index].name();
  if (std::ranges::count(conditions, name, &Condition::name) == 1) return name;
  const auto earlier =
      std::ranges::count(conditions.begin(), conditions.begin() + index, name, &Condition::name);
  return fmt::format("{}[{}]", name, earlier);
}

std::vector<TermSource> sources_of(const Replica& replica) {
  const Sampler& sampler = replica.sampler;
  std::vector<TermSource> sources{
      {.equations = {.name = "pde", .residual = replica.problem.residual()},
       .spread = Spread::sharded,
       .points = [&](Split s) {
         return s == Split::train ? sampler.collocation() : sampler.test();
       }}};
  const std::vector<Condition>& conditions = replica.problem.conditions();
  for (std::ptrdiff_t i = 0; i < std::ssize(conditions); ++i) {
    const std::string name = unique_name(conditions, i);
    sources.push_back(
        {.equations = {.name = name, .residual = conditions[i].residual()},
         .spread = Spread::replicated,
         .points = [&, i, name](Split) { return sampler.points_of(conditions[i], name); }});
  }
  return sources;
}

std::vector<double> checked_weights(const std::vector<double>& weights,
                                    const std::vector<std::string>& names) {
  if (weights.empty()) return std::vector(names.size(), 1.0);
  if (weights.size() != names.size()) {
    throw std::invalid_argument(fmt::format(
        "loss_weights is {}, but needs one for each term of: {}", weights, fmt::join(names, ", ")));
  }
  if (!std::ranges::all_of(weights, [](double w) { return std::isfinite(w) && w >= 0; })) {
    throw std::invalid_argument(
        fmt::format("loss_weights is {}, but each must be finite and not negative", weights));
  }
  return weights;
}

}  // namespace

Loss::Loss(const Replica& replica, const CompileOptions& options) {
  for (const TermSource& source : sources_of(replica)) {
    const Term& term = terms_.emplace_back(replica, source, options.engine);
    for (int i = 0; i < term.equations(); ++i) {
      names_.push_back(term.equations() == 1 ? term.name() : fmt::format("{}[{}]", term.name(), i));
    }
  }
  weights_ = checked_weights(options.loss_weights, names_);
}

void Loss::load_points() {
  for (Term& term : terms_) term.load_points();
}

std::vector<double> Loss::evaluate(Split split, const Tensor& gradient) {
  std::vector<double> losses;
  for (Term& term : terms_) {
    const auto weights = std::span(weights_).subspan(losses.size(), term.equations());
    std::ranges::copy(term.evaluate(split, weights, gradient), std::back_inserter(losses));
  }
  return losses;
}

}  // namespace pinn::detail
