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

/// Apart from the keys of the weights and the points.
RandomKey batch_key(const Replica& replica, std::ptrdiff_t term) {
  return RandomKey(~replica.options.seed)[2][term];
}

TermSource pde_source(const Replica& replica) {
  const auto sets = [&sampler = replica.sampler](Split split) {
    return split == Split::test ? sampler.test() : sampler.collocation();
  };
  return {.equations = {.name = "pde", .residual = replica.problem.residual()},
          .points = {.sets = sets,
                     .batch_size = replica.problem.options().batch_size,
                     .batch_key = batch_key(replica, 0),
                     .has_interior = true,
                     .has_boundary = true}};
}

TermSource condition_source(const Replica& replica, std::ptrdiff_t index) {
  const Condition& condition = replica.problem.conditions()[index];
  const Observations* data = condition.observations();
  const std::string name = unique_name(replica.problem.conditions(), index);
  return {
      .equations = {.name = name,
                    .residual = condition.residual(),
                    .targets = data != nullptr ? 1 : 0},
      .points = {.sets = [&, name](Split) { return replica.sampler.points_of(condition, name); },
                 .spread = replica.problem.options().shard_conditions ? Spread::sharded
                                                                      : Spread::replicated,
                 .batch_size = data != nullptr ? data->batch_size : 0,
                 .batch_key = batch_key(replica, 1 + index),
                 .has_boundary = data == nullptr}};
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
  terms_.emplace_back(replica, pde_source(replica), options.engine);
  for (std::ptrdiff_t i = 0; i < std::ssize(replica.problem.conditions()); ++i) {
    terms_.emplace_back(replica, condition_source(replica, i), options.engine);
  }
  for (const Term& term : terms_) {
    const int equations = term.findings().equations;
    for (int i = 0; i < equations; ++i) {
      names_.push_back(equations == 1 ? term.name() : fmt::format("{}[{}]", term.name(), i));
    }
  }
  weights_ = checked_weights(options.loss_weights, names_);
}

bool Loss::in_batches() const {
  return std::ranges::any_of(terms_, [](const Term& term) { return term.points().in_batches(); });
}

void Loss::reload_points(bool interior, bool boundary) {
  for (Term& term : terms_) term.points().reload(interior, boundary);
}

Loss::Scripts Loss::begin(Split split, const Tensor& losses, const Tensor& gradient) {
  Scripts scripts;
  int first = 0;
  for (Term& term : terms_) {
    const int count = term.findings().equations;
    scripts.push_back(term.begin(split, std::span(weights_).subspan(first, count),
                                 losses.narrow(0, first, count), gradient));
    first += count;
  }
  return scripts;
}

void Loss::evaluate(Split split, const Tensor& losses, const Tensor& gradient) {
  for (const auto& script : begin(split, losses, gradient)) {
    if (script) run(*script);
  }
}

}  // namespace pinn::detail
