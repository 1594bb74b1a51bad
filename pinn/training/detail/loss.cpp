#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/streams.hpp>
#include <pinn/detail/support/names.hpp>
#include <pinn/detail/support/refusal.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/problem/detail/formulation.hpp>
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

RandomKey batch_key(const Replica& replica, std::ptrdiff_t term) {
  return key_for(replica.options.seed, Stream::batches)[term];
}

Points with_weights(const Points& rows, bool is_weighted) {
  return is_weighted ? side_by_side(rows, Points::Ones(rows.rows(), 1)) : rows;
}

TermSource pde_source(const Replica& replica, bool is_weighted) {
  const PDE& problem = replica.problem;
  if (is_weighted) require_strong(problem, "attention or causality");
  const auto rows = [problem, is_weighted](const Sampler& sampler, bool is_test) -> PointSet {
    const PointSet set = problem.formulation().rows(problem, sampler, is_test);
    return {set.size,
            [set, is_weighted](Shard s) { return with_weights(set.make(s), is_weighted); }};
  };
  const bool is_drawn = !problem.formulation().is_energy();
  Equations equations = problem.formulation().equations(problem);
  if (is_weighted) equations.residual = weighted(equations);
  return {.equations = equations,
          .points = {.rows = rows,
                     .batch_size = replica.problem.options().batch_size,
                     .batch_key = batch_key(replica, 0),
                     .has_interior = true,
                     .has_boundary = is_drawn,
                     .is_weighted = is_weighted,
                     .is_quadrature = !is_drawn},
          .is_pde = true};
}

TermSource condition_source(const Replica& replica, std::ptrdiff_t index) {
  const Condition& condition = replica.problem.conditions()[index];
  const ConditionParts& parts = condition.parts();
  const std::string name = unique_name(replica.problem.conditions(), index);
  const bool is_sharded = parts.nodes || replica.problem.options().shard_conditions ||
                          replica.ownership->is_model_parallel();
  auto map = parts.map;
  if (!map && parts.group > 1) map = std::make_shared<Summation>();
  return {.equations = {.name = name,
                        .residual = parts.residual,
                        .group = parts.group,
                        .map = map,
                        .reduction = parts.nodes ? Reduction::mean : Reduction::mean_square},
          .points = {.rows =
                         [condition, name](const Sampler& sampler, bool is_test) {
                           return sampler.rows_of(condition, name, is_test);
                         },
                     .spread = is_sharded ? Spread::sharded : Spread::replicated,
                     .batch_size = parts.batch_size,
                     .batch_key = batch_key(replica, 1 + index),
                     .has_interior = parts.nodes != nullptr,
                     .has_boundary = parts.selection || parts.pick || parts.draw,
                     .is_observed = parts.observed,
                     .has_errors = parts.has_errors,
                     .is_quadrature = parts.nodes != nullptr,
                     .noise = parts.observed ? parts.noise : std::vector<double>()}};
}

/// Returns the name of each of the term's equations. The PDE's may be `given`.
std::vector<std::string> names_of(const Term& term, const std::vector<std::string>& given) {
  const int equations = term.equations();
  if (term.is_pde() && !given.empty()) {
    if (std::ssize(given) == equations) return given;
    throw std::invalid_argument(
        fmt::format("the PDE has {} equations, but the names {}", equations, given));
  }
  std::vector names(equations, term.name());
  for (int i = 0; equations > 1 && i < equations; ++i) names[i] += fmt::format("[{}]", i);
  return names;
}

/// Returns the term's entries of `weights`, which has one for each equation of the loss.
std::span<const double> part_for(const Term& term, const std::vector<double>& weights) {
  return std::span(weights).subspan(term.first_equation(), term.equations());
}

void check_output_names(const Replica& replica) {
  if (replica.problem.options().output_names.empty()) return;
  if (replica.problem.functions() != nullptr) return;
  const Points x = replica.local_points(set_of(replica.sampler.collocation().some(32))).rows;
  if (x.rows() == 0) return;
  const auto columns = static_cast<int>(replica.network().predict(x).size(1));
  static_cast<void>(output_name(replica.problem, 0, columns));
}

/// An energy's minimiser has a flux of its own, and would meet a constraint on it only in a thin
/// layer. The ties between networks are another matter, as it meets those by itself.
void check_constraints(const Loss& loss, const std::vector<Condition>& conditions) {
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    const Term& term = loss.terms()[1 + i];
    if (!conditions[i].parts().selection && !conditions[i].parts().pick) continue;
    require(term.order() < loss.pde().order(),
            "\"{}\" takes as high a derivative as the energy does, so it cannot be a constraint; "
            "state it as an energy on the boundary, or leave it out if its flux is zero",
            term.name());
  }
}

/// Returns the loss weights that `options` give. A key of `named_weights` also stands for its
/// numbered forms, such as "wall[0]". A longer key comes later in the map, and so wins.
std::vector<double> weights_in(const CompileOptions& options,
                               const std::vector<std::string>& names) {
  if (options.named_weights.empty()) return options.loss_weights;
  if (!options.loss_weights.empty()) {
    throw std::invalid_argument("give loss_weights or named_weights, but not both");
  }
  std::vector weights(names.size(), 1.0);
  for (const auto& [name, weight] : options.named_weights) {
    bool found = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] != name && !names[i].starts_with(name + '[')) continue;
      weights[i] = weight;
      found = true;
    }
    if (found) continue;
    throw std::invalid_argument(fmt::format("named_weights has \"{}\", but the terms are: {}", name,
                                            fmt::join(names, ", ")));
  }
  return weights;
}

/// Returns the reduction of the PDE, and then that of each condition.
std::vector<Reduction> reductions_in(const CompileOptions& options, const PDE& problem) {
  constexpr Names<Reduction, 4> known{{{"MSE", Reduction::mean_square},
                                       {"mean squared error", Reduction::mean_square},
                                       {"MAE", Reduction::mean_absolute},
                                       {"mean absolute error", Reduction::mean_absolute}}};
  const std::vector<std::string>& names = options.losses;
  std::vector reductions(1 + problem.conditions().size(), Reduction::mean_square);
  require(
      names.size() <= 1 || names.size() == reductions.size(),
      "losses is {}, but needs one for all terms, or one for the PDE and one for each of its {} "
      "conditions",
      names, problem.conditions().size());
  for (std::size_t i = 0; !names.empty() && i < reductions.size(); ++i) {
    reductions[i] = value_named(known, names[i % names.size()], "loss");
    require(reductions[i] == Reduction::mean_square || !problem.formulation().is_energy(),
            "the constraints of an energy must be mean squares");
  }
  return reductions;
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

Loss::Loss(const Replica& replica, const CompileOptions& options) : replica_(replica) {
  const PDE& problem = replica.problem;
  if (problem.functions() != nullptr || replica.fnn.field().as_operator() != nullptr) {
    of_operator_ = std::make_unique<OperatorTerms>(replica);
    require(!options.attention && !options.causality,
            "an operator cannot have attention or causality");
  }
  const std::vector<Reduction> reductions = reductions_in(options, problem);
  const auto add = [&](TermSource source) {
    if (of_operator_) of_operator_->adapt(source);
    if (const Reduction own = reductions[terms_.size()]; own != Reduction::mean_square) {
      source.equations.reduction = own;
      if (!source.equations.map) source.equations.map = std::make_shared<Summation>();
    }
    source.equations.dim = problem.geometry().dim();
    source.equations.context = replica.context;
    source.equations.context.used = used_;
    terms_.emplace_back(replica, source, options.engine, std::ssize(names_));
    std::ranges::copy(names_of(terms_.back(), problem.options().names), std::back_inserter(names_));
  };
  add(pde_source(replica, options.attention || options.causality));
  for (std::ptrdiff_t i = 0; i < std::ssize(problem.conditions()); ++i) {
    add(condition_source(replica, i));
  }
  if (pde().is_energy()) check_constraints(*this, problem.conditions());
  check_output_names(replica);
  set_weights(weights_in(options, names_));
  if (!std::ranges::all_of(terms_, &Term::can_join)) return;
  const auto trial = [&] {
    return joint_request(replica.parameters.new_empty({std::ssize(names_)}),
                         replica.parameters.new_empty(replica.parameters.sizes()));
  };
  joint_ = choose_joint_evaluator(trial, replica.device_context, replica.threads);
}

std::vector<std::string> Loss::remarks() const {
  std::vector lines{joint_.remark};
  std::ranges::transform(terms_, std::back_inserter(lines), &Term::remark);
  std::erase(lines, "");
  return lines;
}

void Loss::set_weights(const std::vector<double>& weights) {
  weights_ = checked_weights(weights, names_);
  has_given_weights_ = !weights.empty();
}

std::vector<double> Loss::scaled_weights() const {
  std::vector<double> weights = weights_;
  for (std::size_t i = 0; i < scales_.size(); ++i) weights[i] *= scales_[i];
  return weights;
}

Tensor Loss::squares_at(const Points& rows) {
  const std::vector<double> all = scaled_weights();
  const std::span weights = part_for(pde(), all);
  return pde()
      .residuals_at(rows, weights)
      .to(at::kDouble)
      .square()
      .mv(at::tensor(at::ArrayRef(weights.data(), weights.size()), at::kDouble));
}

Tensor Loss::residual_norms(const Points& points) {
  const bool is_weighted = pde().points().is_weighted();
  return squares_at(with_weights(with_auxiliary(replica_.problem, points), is_weighted)).sqrt();
}

Tensor Loss::squares_and_times() {
  const TermPoints& points = pde().points();
  Tensor table = at::zeros({2, points.total()}, at::kDouble);
  if (points.held().size(0) == 0) return table;
  Points rows = to_points(points.held().cpu());
  rows.rightCols(1).setOnes();
  table[0].index_copy_(0, points.numbers(), squares_at(rows));
  const Geometry& geometry = replica_.problem.geometry();
  if (const auto axis = geometry.time_axis()) {
    const auto& [lower, upper] = geometry.bounds();
    const Points times = (rows.col(*axis).array() - lower[*axis]) / (upper - lower)[*axis];
    table[1].index_copy_(0, points.numbers(), to_tensor(times, at::kDouble).view(-1));
  }
  return table;
}

bool Loss::in_batches() const {
  if (of_operator_) return of_operator_->in_batches();
  return std::ranges::any_of(terms_, [](const Term& term) { return term.points().in_batches(); });
}

void Loss::expect_changes() {
  for (Term& term : terms_) term.expect_changes();
}

void Loss::reload_points(bool interior, bool boundary) {
  for (Term& term : terms_) term.points().reload(interior, boundary);
}

std::vector<double> Loss::weights_for(Split split) const {
  if (split != Split::step) return weights_;
  std::vector<double> weights = scaled_weights();
  for (std::size_t i = 0; i < balance_.size(); ++i) weights[i] *= balance_[i];
  return weights;
}

JointRequest Loss::joint_request(const Tensor& losses, const Tensor& gradient) {
  const std::vector<double> weights = weights_for(Split::step);
  JointRequest request{.parameters = replica_.parameters,
                       .losses = losses,
                       .gradient = gradient,
                       .record = record_terms};
  request.terms.reserve(terms_.size());
  for (Term& term : terms_) term.join(request, part_for(term, weights));
  if (request.terms.empty()) throw Uncovered("has no points on this rank");
  return request;
}

std::optional<Loss::CommandLists> Loss::begin_jointly(const Tensor& losses,
                                                      const Tensor& gradient) {
  try {
    return CommandLists{joint_.evaluator->begin(joint_request(losses, gradient))};
  } catch (const Uncovered&) {
    joint_.evaluator = nullptr;
    losses.zero_();
    gradient.zero_();
    return std::nullopt;
  }
}

/// Any halo exchanges overlap the work. The PDE's work on this replica's own patches comes first
/// and last, while the neighbours' weights and their gradient are in transit. The conditions come
/// in between.
Loss::CommandLists Loss::begin(Split split, const Tensor& losses, const Tensor& gradient) {
  if (overwrites() && split == Split::step && gradient.defined()) {
    if (auto lists = begin_jointly(losses, gradient)) return std::move(*lists);
  }
  const std::vector<double> weights = weights_for(split);
  CommandLists lists(terms_.size());
  if (of_operator_) {
    of_operator_->evaluate(terms_, split, weights, losses, gradient);
    return lists;
  }
  std::exception_ptr failure;
  const auto begin_term = [&](Term& term, Handover handover) {
    if (failure) return;
    if (replica_.ownership->is_model_parallel()) {
      handover.before_reading = [&] { replica_.device_context.synchronize(); };
    }
    const std::exception_ptr own = attempt([&] {
      lists[&term - terms_.data()] =
          term.begin(split, part_for(term, weights),
                     losses.narrow(0, term.first_equation(), term.equations()), gradient, handover);
    });
    if (own) failure = own;
  };
  Completion fetch = replica_.ownership->fetch_copies(replica_.parameters);
  Completion hand_back;
  const auto before_copies = [&] {
    if (fetch) std::exchange(fetch, nullptr)();
  };
  const auto after_copies = [&] {
    if (hand_back) return;
    before_copies();
    for (Term& term : terms_) {
      if (!term.is_pde()) begin_term(term, {});
    }
    const bool is_due = gradient.defined() && !replica_.device_context.queues;
    hand_back = is_due ? replica_.ownership->return_gradient(gradient) : [] {};
  };
  begin_term(pde(), {before_copies, after_copies});
  after_copies();
  hand_back();
  if (failure) std::rethrow_exception(failure);
  return lists;
}

Tensor Loss::kernel_means() {
  std::vector<Tensor> parts(terms_.size());
  std::ranges::transform(terms_, parts.begin(),
                         [&](Term& term) { return term.kernel_means(replica_.parameters); });
  return at::cat(parts);
}

Tensor Loss::expand(const Tensor& parameters) {
  const std::vector<double> weights = weights_for(Split::step);
  Tensor slope = parameters.new_zeros(parameters.sizes(), at::kDouble);
  for (Term& term : terms_) term.expand(parameters, part_for(term, weights), slope);
  return slope;
}

Tensor Loss::residuals(const Tensor& parameters) {
  const std::vector<double> weights = weights_for(Split::step);
  std::vector<Tensor> parts(terms_.size());
  std::ranges::transform(terms_, parts.begin(), [&](Term& term) {
    return term.residuals(parameters, part_for(term, weights));
  });
  return at::cat(parts);
}

Jacobian Loss::jacobian(const Tensor& parameters) {
  const std::vector<double> weights = weights_for(Split::step);
  Jacobian jacobian;
  for (Term& term : terms_) {
    std::ranges::move(term.jacobian(parameters, part_for(term, weights)),
                      std::back_inserter(jacobian));
  }
  return jacobian;
}

void Loss::evaluate(Split split, const Tensor& losses, const Tensor& gradient) {
  for (const auto& commands : begin(split, losses, gradient)) {
    if (commands) run(*commands);
  }
}

}  // namespace pinn::detail
