#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/streams.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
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

Points pde_rows(const PDE& problem, const Points& points, bool is_weighted) {
  const Points rows = with_auxiliary(problem, points);
  return is_weighted ? side_by_side(rows, Points::Ones(rows.rows(), 1)) : rows;
}

/// Returns the residuals of `plain`, each multiplied by the point's weight: the last column of the
/// data.
DataResidual weighted(const Equations& plain) {
  return [plain](const Tensor& x, const Tensor& u, const Tensor& data) {
    std::vector<Tensor> results = plain(x, u, data.slice(1, 0, -1));
    for (Tensor& result : results) result = result.mul(data.slice(1, -1));
    return results;
  };
}

TermSource pde_source(const Replica& replica, bool is_weighted) {
  const auto rows = [&replica, is_weighted](const Sampler& sampler, bool is_test) -> PointSet {
    const PointSet set = is_test ? sampler.test() : sampler.collocation();
    return {set.size, [&replica, set, is_weighted](Shard s) {
              return pde_rows(replica.problem, set.make(s), is_weighted);
            }};
  };
  Equations equations{.name = "pde", .residual = replica.problem.residual()};
  if (is_weighted) equations.residual = weighted(equations);
  return {.equations = equations,
          .points = {.rows = rows,
                     .batch_size = replica.problem.options().batch_size,
                     .batch_key = batch_key(replica, 0),
                     .has_interior = true,
                     .has_boundary = true,
                     .is_weighted = is_weighted}};
}

TermSource condition_source(const Replica& replica, std::ptrdiff_t index) {
  const Condition& condition = replica.problem.conditions()[index];
  const ConditionParts& parts = condition.parts();
  const std::string name = unique_name(replica.problem.conditions(), index);
  const bool is_sharded =
      replica.problem.options().shard_conditions || replica.ownership->is_decomposed();
  return {
      .equations = {.name = name, .residual = parts.residual},
      .points = {.rows = [&, name](const Sampler& sampler,
                                   bool /*is_test*/) { return sampler.rows_of(condition, name); },
                 .spread = is_sharded ? Spread::sharded : Spread::replicated,
                 .batch_size = parts.batch_size,
                 .batch_key = batch_key(replica, 1 + index),
                 .has_boundary = parts.selection || parts.pick || parts.draw,
                 .is_observed = parts.observed},
      .group = parts.group};
}

std::vector<std::string> names_of(const std::vector<Term>& terms,
                                  const std::vector<std::string>& of_the_pde) {
  std::vector<std::string> names;
  for (const Term& term : terms) {
    const int equations = term.findings().equations;
    for (int i = 0; i < equations; ++i) {
      names.push_back(equations == 1 ? term.name() : fmt::format("{}[{}]", term.name(), i));
    }
  }
  if (const int equations = terms.front().findings().equations;
      !of_the_pde.empty() && std::ssize(of_the_pde) != equations) {
    throw std::invalid_argument(
        fmt::format("the PDE has {} equations, but the names {}", equations, of_the_pde));
  }
  std::ranges::copy(of_the_pde, names.begin());
  return names;
}

void check_output_names(const Replica& replica) {
  if (replica.problem.options().output_names.empty()) return;
  const Points x = replica.local_points(set_of(replica.sampler.collocation().some(32))).rows;
  if (x.rows() == 0) return;
  const auto columns = static_cast<int>(replica.network().predict(x).size(1));
  static_cast<void>(output_name(replica.problem, 0, columns));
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
  const auto add = [&](TermSource source) {
    source.equations.dim = problem.geometry().dim();
    source.equations.context = replica.context;
    source.equations.context.used = used_;
    terms_.emplace_back(replica, source, options.engine);
  };
  add(pde_source(replica, options.attention || options.causality));
  for (std::ptrdiff_t i = 0; i < std::ssize(problem.conditions()); ++i) {
    add(condition_source(replica, i));
  }
  check_output_names(replica);
  names_ = names_of(terms_, problem.options().names);
  set_weights(weights_in(options, names_));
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
  std::vector<double> weights = scaled_weights();
  weights.resize(pde_equations());
  return pde()
      .residuals_at(rows, weights)
      .to(at::kDouble)
      .square()
      .mv(at::tensor(weights, at::kDouble));
}

Tensor Loss::residual_norms(const Points& points) {
  const bool is_weighted = pde().points().is_weighted();
  return squares_at(pde_rows(replica_.problem, points, is_weighted)).sqrt();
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
  return std::ranges::any_of(terms_, [](const Term& term) { return term.points().in_batches(); });
}

void Loss::expect_changes() {
  for (Term& term : terms_) term.linearizer().expect_changes();
}

void Loss::reload_points(bool interior, bool boundary) {
  for (Term& term : terms_) term.points().reload(interior, boundary);
}

template <class Work>
void Loss::each_term(Split split, const Work& work) {
  std::vector<double> weights = split == Split::step ? scaled_weights() : weights_;
  for (std::size_t i = 0; split == Split::step && i < balance_.size(); ++i) {
    weights[i] *= balance_[i];
  }
  for (int first = 0; Term& term : terms_) {
    work(term, first, std::span<const double>(weights).subspan(first, term.findings().equations));
    first += term.findings().equations;
  }
}

/// Overlaps the halo exchanges with computation. The PDE's work on this replica's own networks
/// comes first and last, while the neighbours' weights and their gradient are in transit. The
/// conditions come in between.
void Loss::evaluate_among_neighbours(Split split, const Tensor& losses, const Tensor& gradient) {
  std::exception_ptr failure;
  const auto evaluate_terms = [&](bool of_pde, const Handover& handover) {
    each_term(split, [&](Term& term, int first, std::span<const double> weights) {
      if (failure || of_pde != (first == 0)) return;
      const std::exception_ptr own = attempt([&] {
        std::ignore = term.begin(split, weights, losses.narrow(0, first, std::ssize(weights)),
                                 gradient, handover);
      });
      if (own) failure = own;
    });
  };
  Completion fetch = replica_.ownership->fetch_copies(replica_.parameters);
  Completion hand_back;
  const auto before_copies = [&] {
    if (!fetch) return;
    std::exchange(fetch, nullptr)();
    evaluate_terms(false, {});
  };
  const auto after_copies = [&] {
    if (gradient.defined() && !hand_back) hand_back = replica_.ownership->return_gradient(gradient);
  };
  if (!pde().on_taylor()) before_copies();
  evaluate_terms(true, {before_copies, after_copies});
  before_copies();
  after_copies();
  if (hand_back) hand_back();
  if (failure) std::rethrow_exception(failure);
}

Loss::CommandLists Loss::begin(Split split, const Tensor& losses, const Tensor& gradient) {
  CommandLists lists;
  if (replica_.ownership->is_decomposed()) {
    evaluate_among_neighbours(split, losses, gradient);
    return CommandLists(terms_.size());
  }
  each_term(split, [&](Term& term, int first, std::span<const double> weights) {
    lists.push_back(
        term.begin(split, weights, losses.narrow(0, first, std::ssize(weights)), gradient));
  });
  return lists;
}

Tensor Loss::kernel_means() {
  std::vector<Tensor> parts(terms_.size());
  std::ranges::transform(terms_, parts.begin(),
                         [&](Term& term) { return term.kernel_means(replica_.parameters.cpu()); });
  return at::cat(parts);
}

Tensor Loss::residuals(const Tensor& parameters) {
  std::vector<Tensor> parts;
  each_term(Split::step, [&](Term& term, int, std::span<const double> weights) {
    parts.push_back(term.residuals(parameters, weights));
  });
  return at::cat(parts);
}

Jacobian Loss::jacobian(const Tensor& parameters) {
  Jacobian jacobian;
  each_term(Split::step, [&](Term& term, int, std::span<const double> weights) {
    std::ranges::move(term.jacobian(parameters, weights), std::back_inserter(jacobian));
  });
  return jacobian;
}

SparseJacobian Loss::sparse_jacobian(const Tensor& parameters) {
  SparseJacobian jacobian;
  each_term(Split::step, [&](Term& term, int, std::span<const double> weights) {
    std::ranges::move(term.sparse_jacobian(parameters, weights), std::back_inserter(jacobian));
  });
  return jacobian;
}

void Loss::evaluate(Split split, const Tensor& losses, const Tensor& gradient) {
  for (const auto& commands : begin(split, losses, gradient)) {
    if (commands) run(*commands);
  }
}

}  // namespace pinn::detail
