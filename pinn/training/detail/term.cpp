#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/energy_linearizer.hpp>
#include <pinn/derivatives/detail/engines.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/support/refusal.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/neural_field.hpp>
#include <pinn/problem/detail/formulation.hpp>
#include <pinn/problem/detail/input_functions.hpp>
#include <pinn/training/detail/term.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t examined_points = 1024;
constexpr std::int64_t most_points_at_once = 1'000'000;

/// The points of an operator's term end in the values of one input function.
Tensor some_points(const Replica& replica, const PointSet& set, const Equations& equations) {
  const Points rows = set.some(std::max<std::int64_t>(examined_points / equations.group, 32));
  Points points = ungrouped(rows, equations.group);
  if (const InputFunctions* functions = replica.problem.functions()) {
    const Points features = draw_functions(*functions, 1, replica.options.seed, 0);
    points = side_by_side(points, at_points(*functions, features, points));
  }
  return to_tensor(points, replica.parameters.scalar_type()).slice(0, 0, examined_points);
}

Evaluator& unless_operator(const std::unique_ptr<Evaluator>& evaluator) {
  require(evaluator != nullptr,
          "an operator's residuals are not kept one by one, so it cannot have refinement, "
          "attention or causality");
  return *evaluator;
}

/// Whether the term gives up the points at which its nonlocal parts have no value. A condition's
/// points are the user's own choice.
bool has_exclusions(const TermSource& source) { return source.is_pde && !source.equations.map; }

Findings examine(const Replica& replica, const TermSource& source) {
  const PointSet set = source.points.rows(replica.sampler, false);
  const at::ScalarType dtype = replica.parameters.scalar_type();
  try {
    return examine(replica.fnn, source.equations.pointwise(),
                   some_points(replica, set, source.equations), replica.device_context,
                   has_exclusions(source) ? &replica.problem.geometry() : nullptr);
  } catch (const AccidentalBroadcast&) {
    throw;
  } catch (const std::exception&) {
    // The residual may capture an array with a row for each point, and so need them all.
    const bool has_more = set.size > examined_points && set.size <= most_points_at_once;
    if (source.equations.map || !has_more || replica.problem.functions() != nullptr) throw;
    return {.values = count_equations(replica.fnn, source.equations, to_tensor(set.all(), dtype))};
  }
}

/// Equations that are tied to their points get all of them, and cannot be tested on others.
PointSource points_for(const TermSource& term, const Findings& findings, const Replica& replica) {
  PointSource source = term.points;
  if (findings.nonlocal.nodes > 0) {
    require(!replica.ownership->is_model_parallel() && replica.problem.functions() == nullptr &&
                term.equations.reduction != Reduction::mean,
            "\"{}\" has a nonlocal term, which an energy, an operator and a network that is shared "
            "out among ranks cannot have",
            term.equations.name);
  }
  if (has_exclusions(term) && !findings.reach.exclusions.empty()) {
    source.rows = [all = source.rows, reach = findings.reach](const Sampler& sampler,
                                                              bool is_test) {
      return without(all(sampler, is_test),
                     [reach, domain = sampler.problem().geometry()](const Point& x) {
                       return reach.excludes(domain, x);
                     });
    };
  }
  if (findings.pointwise) return source;
  if (term.equations.map || replica.ownership->is_model_parallel() ||
      replica.problem.functions() != nullptr) {
    throw std::invalid_argument(
        fmt::format("\"{}\" must take a point at a time, but mixes them", term.equations.name));
  }
  if (source.batch_size > 0) {
    throw std::invalid_argument(
        fmt::format("\"{}\" needs all of its points at once, so it cannot have a batch_size",
                    term.equations.name));
  }
  source.spread = Spread::replicated;
  source.is_whole = true;
  return source;
}

std::unique_ptr<Evaluator> evaluator_on(const Replica& replica, const FNN& network,
                                        const Equations& equations, bool on_taylor,
                                        bool is_pointwise) {
  if (on_taylor)
    return taylor_evaluator(network, equations, replica.device_context, replica.threads);
  return std::make_unique<AutogradEvaluator>(network, equations,
                                             is_pointwise ? Blocks::small : Blocks::whole);
}

std::vector<double> times(double share, std::span<const double> weights) {
  std::vector<double> factors(weights.begin(), weights.end());
  for (double& factor : factors) factor *= share;
  return factors;
}

/// Returns `work()`, which records the term of this name again.
template <class Work>
auto while_covered(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Uncovered& reason) {
    throw std::runtime_error(fmt::format(
        "\"{}\" has changed since compile, and the taylor engine cannot run it now: it {}; "
        "compile again",
        name, reason.what()));
  }
}

}  // namespace

Term::Term(const Replica& replica, const TermSource& source, Engine engine, int first_equation)
    : replica_(replica),
      name_(source.equations.name),
      is_pde_(source.is_pde),
      stages_(source.equations),
      first_equation_(first_equation),
      findings_(examine(replica, source)),
      points_(replica, name_, points_for(source, findings_, replica)) {
  choose_engine(source, engine);
  const PDE& problem = replica.problem;
  if (is_pde_) problem.formulation().check(problem, replica.context, findings_.outputs);
}

void Term::choose_engine(const TermSource& source, Engine engine) {
  std::optional<std::string> obstacle = findings_.obstacle;
  if (!obstacle && findings_.is_dense && engine == Engine::automatic) {
    obstacle = "is mostly products with large matrices, which are faster there";
  }
  if (obstacle && engine == Engine::taylor) {
    throw std::invalid_argument(fmt::format(
        "the taylor engine cannot run \"{}\": it {}; use the automatic engine", name_, *obstacle));
  }
  const bool is_surprise = engine == Engine::automatic && !replica_.fnn.field().obstacle();
  if (obstacle && (is_surprise || !findings_.pointwise)) {
    remark_ = fmt::format("\"{}\" runs on autograd{}: it {}", name_,
                          findings_.pointwise ? "" : ", whole on every rank", *obstacle);
  }
  stages_.count = findings_.values;
  stages_.nonlocal = findings_.nonlocal;
  equations_ = stages_.residuals();
  on_taylor_ = !obstacle && engine != Engine::autograd;
  if (replica_.problem.functions() != nullptr) return;  // `OperatorTerms` has the evaluators
  const Equations& equations = stages_;
  const auto make = [&replica = replica_, on_taylor = on_taylor_,
                     is_pointwise = findings_.pointwise](const Equations& own) {
    return evaluator_on(replica, replica.fnn, own, on_taylor, is_pointwise);
  };
  evaluator_ = make(equations);
  if (replica_.problem.formulation().is_energy() && findings_.pointwise && !is_nonlocal() &&
      (is_energy() || !obstacle)) {
    const PointSet set = source.points.rows(replica_.sampler, false);
    order_ = order_of(equations, some_points(replica_, set, equations), findings_.outputs);
    // A density that is not finite for the probe's small values shows no derivative.
    if (is_pde_) order_ = std::max(order_, 1);
  }
  if (is_energy()) {
    linearizer_ = std::make_unique<EnergyLinearizer>(
        equations, jet_entries(findings_.outputs, equations.dim, order_), make);
  } else if (equations.reduction == Reduction::mean_square) {
    linearizer_ = std::make_unique<Linearizer>(evaluator_for(replica_.fnn, equations));
  }
}

std::unique_ptr<Evaluator> Term::evaluator_for(const FNN& network,
                                               const Equations& equations) const {
  return evaluator_on(replica_, network, equations, has_fused_jacobian(), findings_.pointwise);
}

bool Term::has_fused_jacobian() const {
  if (!is_nonlocal()) return on_taylor_;
  return on_taylor_ && findings_.nonlocal.keeps_rows && !replica_.fnn.field().is_piecewise();
}

Linearizer& Term::linearizer() {
  require(linearizer_ != nullptr,
          R"(Gauss-Newton and the weights by the tangent kernel need {}; use "soap" or "adam")",
          evaluator_ ? "terms that are mean squares" : "a network that is no operator");
  return *linearizer_;
}

void Term::expect_changes() {
  if (linearizer_) linearizer_->expect_changes();
}

int Term::residuals_of_a_row() const {
  if (!is_energy()) return equations_;
  return findings_.outputs * std::max(order_ * replica_.problem.geometry().space_dim(), 1);
}

Tensor Term::residuals_at(const Points& rows, std::span<const double> weights) {
  const Tensor& parameters = replica_.parameters;
  const Tensor residuals = at::zeros({rows.rows(), equations_}, parameters.options());
  unless_operator(evaluator_)
      .evaluate({.parameters = parameters,
                 .points = copy_to(parameters.device(), to_tensor(rows, parameters.scalar_type())),
                 .weights = weights,
                 .residuals = residuals});
  return residuals.cpu();
}

std::pair<Tensor, std::vector<double>> Term::own_rows(std::span<const double> weights) {
  const TermPoints::Part part = points_.unshared();
  return {part.rows, times(part.share, weights)};
}

void Term::expand(const Tensor& parameters, std::span<const double> weights, const Tensor& slope) {
  const auto [rows, factors] = own_rows(weights);
  if (rows.size(0) > 0) linearizer().expand(parameters, rows, factors, slope);
}

Tensor Term::residuals(const Tensor& parameters, std::span<const double> weights) {
  const auto [rows, factors] = own_rows(weights);
  if (rows.size(0) == 0) return parameters.new_zeros({0}, at::kDouble);
  return linearizer().residuals(parameters, rows, factors);
}

Jacobian Term::jacobian(const Tensor& parameters, std::span<const double> weights) {
  if (!has_fused_jacobian() && replica_.fnn.field().is_piecewise()) {
    throw std::invalid_argument(
        fmt::format("Gauss-Newton needs a decomposed network on the taylor engine, but \"{}\" {}",
                    name_, on_taylor_ ? "has a nonlocal term" : "runs on autograd"));
  }
  const auto [rows, factors] = own_rows(weights);
  return rows.size(0) == 0 ? Jacobian() : linearizer().jacobian(parameters, rows, factors);
}

Tensor Term::kernel_means(const Tensor& parameters) {
  Tensor sums = at::zeros({equations_}, at::kDouble);
  const auto [rows, factors] = own_rows(std::vector(equations_, 1.0));
  if (rows.size(0) == 0) return sums;
  for (const Tensor& some : rows.split(findings_.pointwise ? 1024 : rows.size(0))) {
    sums.add_(linearizer().squared_gradients(parameters, some, factors).sum(1).cpu());
  }
  return sums;
}

Request Term::request_for(Split split, std::span<const double> weights, const Tensor& gradient) {
  const TermPoints::Part& part = points_.get(split);
  factors_ = times(part.share, weights);
  const bool is_repeated = split == Split::step && gradient.defined();
  return {.parameters = replica_.parameters,
          .points = part.rows,
          .weights = factors_,
          .gradient = gradient,
          .on_host = part.on_host,
          .is_unchanged = is_unchanged_,
          .repeated_draw = is_repeated ? std::optional(points_.draws()) : std::nullopt};
}

std::shared_ptr<const CommandList> Term::begin(Split split, std::span<const double> weights,
                                               const Tensor& losses, const Tensor& gradient,
                                               const Handover& handover) {
  Request request = request_for(split, weights, gradient);
  request.losses = losses;
  request.handover = handover;
  return while_covered(name_, [&] { return evaluator_->begin(request); });
}

bool Term::can_join() const {
  return replica_.fnn.field().takes_one_sweep() &&
         dynamic_cast<const FusedEvaluator*>(evaluator_.get()) != nullptr;
}

void Term::join(JointRequest& joint, std::span<const double> weights) {
  Request request = request_for(Split::step, weights, joint.gradient);
  if (request.points.size(0) == 0) return;
  joint.terms.push_back(
      {dynamic_cast<FusedEvaluator*>(evaluator_.get()), std::move(request), first_equation_});
}

void record_terms(const JointRequest& joint) {
  for (const JointRequest::Term& term : joint.terms) {
    Planning& planning = term.engine->planning();
    while_covered(planning.name(), [&] { return planning.refresh(term.request); });
  }
}

}  // namespace pinn::detail
