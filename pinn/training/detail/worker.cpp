#include <cmath>
#include <stdexcept>
#include <utility>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/refine.hpp>
#include <pinn/training/detail/settings.hpp>
#include <pinn/training/detail/worker.hpp>

namespace pinn::detail {
namespace {

/// Returns the arrays of `state` that have a number for each parameter, of which a replica in a
/// model-parallel run holds only a part.
std::vector<Tensor*> per_parameter_arrays(State& state, const Method& optimizer) {
  std::vector<std::string> names = optimizer.per_parameter_arrays();
  names.insert(names.end(), {"parameters", BestWeights::array_name});
  std::vector<Tensor*> arrays;
  for (const std::string& name : names) {
    if (state.arrays.contains(name)) arrays.push_back(&state.arrays[name]);
  }
  return arrays;
}

std::string optimizer_settings(const Method& optimizer) {
  return fmt::format("optimizer: {}\n{}", optimizer.name(), optimizer.settings());
}

Subject subject_of(const Replica& replica) {
  Subject subject{.parameters = replica.parameters,
                  .sparsity = replica.ownership->sparsity(replica.variables().numel())};
  const NeuralField& field = replica.fnn.field();
  for (const int number : field.held()) {
    const Patch& patch = field.patches()[number];
    for (const Layer& layer : field.architecture(patch).layers) {
      for (const Block& block : layer.blocks)
        subject.matrices.emplace_back(block).weights += patch.offset;
    }
  }
  return subject;
}

Tensor scales_of(const Loss& loss) {
  return at::tensor(loss.scales().empty() ? std::vector{1.0} : loss.scales(), at::kDouble);
}

}  // namespace

Worker::Parts Worker::build(const Replica& replica, const Optimizer& optimizer,
                            const CompileOptions& options) {
  std::unique_ptr<Parts> parts;
  together(*replica.device_context.hosts, [&] {
    parts = std::make_unique<Parts>(Parts{
        {replica, options}, {replica, options.metrics}, method_of(optimizer, subject_of(replica))});
    Weighting::check(options, replica, parts->loss);
  });
  return std::move(*parts);
}

Worker::Worker(Replica& replica, const Optimizer& optimizer, const CompileOptions& options)
    : replica_(replica),
      device_context_(replica.device_context),
      variables_(options.variables),
      parts_(build(replica, optimizer, options)),
      exchange_(replica, std::ssize(parts_.loss.names())),
      total_(replica, parts_.loss, exchange_, variables_),
      weighting_(replica, parts_.loss, total_, options),
      best_weights_(replica.parameters, replica.step),
      runner_(device_context_) {
  require_same_problem();
}

void Worker::set_optimizer(const Optimizer& optimizer) {
  std::unique_ptr<Method> method;
  together(*device_context_.hosts, [&] { method = method_of(optimizer, subject_of(replica_)); });
  require_same(*device_context_.hosts, optimizer_settings(*method));
  device_context_.synchronize();
  parts_.optimizer = std::move(method);
  loaded_.clear();
}

std::string Worker::settings() const {
  return settings_of(replica_) + optimizer_settings(*parts_.optimizer) +
         settings_of(parts_.loss, parts_.metrics.names(), variables_) + weighting_.settings();
}

std::string Worker::problem_settings() const {
  return settings_of(replica_) + settings_of(parts_.loss, parts_.metrics.names(), variables_);
}

void Worker::require_same_problem() const {
  Communicator& replicas = *device_context_.hosts;
  const std::vector<Term>& terms = parts_.loss.terms();
  std::vector<bool> pointwise;
  std::vector<double> signatures;
  for (const Term& term : terms) {
    pointwise.push_back(term.findings().pointwise);
    signatures.push_back(term.findings().signature.value);
  }
  require_same(replicas,
               fmt::format("{}pointwise terms: {}\nshard_conditions: {}\nby space: {}", settings(),
                           pointwise, replica_.problem.options().shard_conditions,
                           replica_.ownership->is_spatial()));
  const auto first = values_of(from_rank_0(replicas, at::tensor(signatures, at::kDouble)));
  together(replicas, [&] {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (std::abs(signatures[i] - first[i]) <= terms[i].findings().signature.tolerance) continue;
      throw std::invalid_argument(fmt::format(
          "the ranks disagree: \"{}\" has other points or values on rank {} than on rank 0",
          terms[i].name(), replicas.rank()));
    }
  });
}

void Worker::load_commands(Descent& descent, const Loss::CommandLists& lists) {
  CommandList whole;
  const auto append = [&](const CommandList& part) {
    whole.insert(whole.end(), part.begin(), part.end());
  };
  for (const auto& commands : lists) {
    if (commands) append(*commands);
  }
  append(exchange_.rest());
  const Tensor gradient = exchange_.gradient();
  append({best_weights_.check_loss(exchange_.losses(), gradient, /*may_be_best=*/true,
                                   descent.updates()),
          preconditioner_ ? preconditioned_update(descent, *preconditioner_, replica_.parameters,
                                                  gradient, best_weights_.skip())
                          : descent.update(replica_.parameters, gradient, best_weights_.skip())});
  append(total_.bounding());
  runner_.load(std::move(whole));
  loaded_ = lists;
}

ControlFlags Worker::step(ControlFlags control) {
  const Timeline::Use profiled(timeline_.get());
  parts_.loss.expect_changes();
  recordings_.keep(true);
  const auto afterwards = c10::make_scope_exit([&] { recordings_.keep(false); });
  if (weighting_.is_on()) {
    control = exchange_.share(control);
    if (control.ends_training()) return control;
    if (weighting_.update()) forget_losses();
  }
  if (auto* descent = dynamic_cast<Descent*>(parts_.optimizer.get())) {
    return descend(*descent, std::move(control));
  }
  return search(dynamic_cast<Search&>(*parts_.optimizer), std::move(control));
}

ControlFlags Worker::search(Search& search, ControlFlags control) {
  control = exchange_.share(control);
  if (control.ends_training()) return control;
  const bool is_remembered = here_ && !parts_.loss.in_batches();
  Trial here = is_remembered ? *here_ : total_.at(replica_.parameters);
  best_weights_.check_loss(here.losses, here.gradient, /*may_be_best=*/true).run();
  require_finite();
  // Whatever is thrown, no parameters that were only tried may stay.
  const auto settle = c10::make_scope_exit([&] {
    replica_.parameters.copy_(here.parameters);
    run(total_.bounding());
    follow_step();
  });
  const auto step_from_here = [&] {
    return preconditioner_ ? preconditioned_step(search, *preconditioner_, total_, here)
                           : search.step(total_, here);
  };
  std::variant<Trial, Stop> outcome = step_from_here();
  if (is_remembered && std::holds_alternative<Stop>(outcome)) {
    // A callback may have changed what the equations capture since that loss was found.
    const double remembered = std::exchange(here, total_.at(here.parameters)).loss;
    if (here.loss != remembered) {
      forget_losses();
      outcome = step_from_here();
    }
  }
  exchange_.losses().copy_(here.losses);
  if (const Stop* stop = std::get_if<Stop>(&outcome)) return {.finished = *stop};
  here_ = here = std::get<Trial>(outcome);
  if (!here.losses.defined()) here_.reset();
  ++replica_.step;
  return control;
}

ControlFlags Worker::descend(Descent& descent, ControlFlags control) {
  Loss::CommandLists lists;
  const auto begin = [&] {
    if (!parts_.loss.overwrites()) exchange_.clear();
    lists = parts_.loss.begin(Split::step, exchange_.losses(), exchange_.gradient());
  };
  // Neighbours wait for this replica's networks, whatever has gone wrong here.
  if (!control.failure || replica_.ownership->is_model_parallel()) {
    const std::exception_ptr failure = attempt(begin);
    if (!control.failure) control.failure = failure;
  }
  control.new_commands = lists != loaded_;
  control = exchange_.begin(control);
  if (control.ends_training()) return control;

  if (control.new_commands) load_commands(descent, lists);
  runner_.launch();
  ++descents_;
  ++replica_.step;
  if (!device_context_.queues) require_finite();
  return control;
}

Tensor Worker::losses_on(Split split) {
  Tensor losses = at::zeros({std::ssize(parts_.loss.names())}, replica_.parameters.options());
  together(*device_context_.hosts, [&] { parts_.loss.evaluate(split, losses); });
  device_context_.peers->allreduce(losses);
  device_context_.synchronize();
  return losses;
}

Evaluation Worker::evaluation_with(const Tensor& train_losses) {
  return {.step = replica_.step,
          .train_losses = values_of(train_losses),
          .test_losses = values_of(losses_on(Split::test)),
          .metrics = parts_.metrics.evaluate(),
          .variables = values_of(replica_.variables())};
}

double Worker::held_out_loss() {
  return losses_on(Split::held_out).sum(at::kDouble).item<double>();
}

std::vector<double> Worker::losses_of(Split split) { return values_of(losses_on(split)); }

Evaluation Worker::evaluate() { return evaluation_with(losses_on(Split::train)); }

Evaluation Worker::review() {
  together(*device_context_.hosts, [&] { recordings_.check(); });
  const Tensor losses = losses_on(Split::train);
  // The best weights must not depend on how often the log evaluates them.
  const bool is_like_a_steps = !parts_.loss.in_batches() && !weighting_.is_on() && !preconditioner_;
  best_weights_.check_loss(losses, {}, /*may_be_best=*/is_like_a_steps).run();
  verify();
  return evaluation_with(losses);
}

void Worker::verify() {
  require_finite();
  const std::string mine =
      fmt::format("{:x}", checksum_of(replica_.parameters.slice(0, replica_.ownership->own().end)));
  const std::string first = from_rank_0(*device_context_.hosts, mine);
  together(*device_context_.hosts, [&] {
    if (mine == first) return;
    throw std::runtime_error(fmt::format(
        "the weights of replica {} have drifted from those of replica 0 by step {}; suspect faulty "
        "memory, or ranks on different kinds of processor",
        replica_.shard, replica_.step));
  });
}

void Worker::refine(const Refinement& refinement) {
  require_finite();
  const Timeline::Use profiled(timeline_.get());
  timed(Phase::sampling, [&] {
    const Timeline::Use as_one_event(nullptr);
    replica_.refresh_copies();
    detail::refine(refinement, replica_, parts_.loss);
    together(*device_context_.hosts, [&] { load_points(true, false); });
  });
  forget_losses();
}

void Worker::load_points(bool interior, bool boundary) {
  weighting_.forget_points();
  parts_.loss.reload_points(interior, boundary);
}

void Worker::forget_losses() {
  device_context_.synchronize();
  best_weights_.forget_best();
  forget_loss();
}

void Worker::reload_points() {
  load_points(true, true);
  forget_losses();
}

void Worker::set_loss_weights(const std::vector<double>& weights) {
  const std::vector<double> before = parts_.loss.weights();
  parts_.loss.set_weights(weights);
  if (parts_.loss.weights() != before) forget_losses();
}

void Worker::rescale(std::vector<double> factors, std::optional<Preconditioner> preconditioner) {
  // The last step's losses stay as they are in the user's units.
  const std::vector<double> reported = losses();
  parts_.loss.set_scales(std::move(factors));
  exchange_.losses().copy_(at::tensor(reported, at::kDouble).mul(scales_of(parts_.loss)));
  preconditioner_ = std::move(preconditioner);
  loaded_.clear();
  forget_losses();
}

void Worker::require_finite() {
  const StepStatus found = status();
  if (found.fault == StepStatus::Fault::none) return;
  std::string fault = "the gradient of the loss is not finite";
  replica_.step = found.step;
  if (found.fault == StepStatus::Fault::loss) {
    fault = fmt::format("the loss term \"{}\" is {}", parts_.loss.names()[found.bad_term],
                        std::abs(found.bad_loss));
    go_back_to(best_weights_.last_finite(), found.last_finite);
  }
  best_weights_.restart_at(replica_.step);
  throw NonFiniteLoss(fmt::format("{} at step {}; the model keeps the weights of step {}", fault,
                                  found.step, replica_.step));
}

/// Restarts the optimiser too, since its memory belongs to the weights that are given up.
void Worker::go_back_to(const Tensor& weights, StepStatus::Mark mark) {
  const bool is_there = replica_.ownership->is_model_parallel()
                            ? mark.step == replica_.step
                            : replica_.parameters.equal(weights);
  if (!std::isfinite(mark.loss) || is_there) return;
  replica_.parameters.copy_(weights);
  replica_.step = mark.step;
  best_weights_.restart_at(mark.step);
  parts_.optimizer->restart();
}

void Worker::restore_best() { go_back_to(best_weights_.best(), status().best); }

void Worker::resample(bool interior, bool boundary) {
  const Timeline::Use profiled(timeline_.get());
  forget_loss();
  if (interior) replica_.sampler.redraw(Region::interior);
  if (boundary) replica_.sampler.redraw(Region::boundary);
  timed(Phase::sampling, [&] { load_points(interior, boundary); });
}

State Worker::state() const {
  device_context_.synchronize();
  State state;
  state.put("parameters", replica_.weights());
  state.put_count("step", replica_.step);
  if (!variables_.empty()) state.put("variables", replica_.variables());
  replica_.sampler.save(state);
  parts_.optimizer->save(state);
  best_weights_.save(state);
  weighting_.save(state);
  for (Tensor* array : per_parameter_arrays(state, *parts_.optimizer)) {
    *array = replica_.ownership->assembled(*array);
  }
  return state;
}

void Worker::set_parameters(const Tensor& parameters) {
  replica_.parameters.slice(0, 0, parameters.numel()).copy_(parameters);
  forget_loss();
}

void Worker::load(State state) {
  for (Tensor* array : per_parameter_arrays(state, *parts_.optimizer)) {
    *array = replica_.ownership->held_part_of(*array);
  }
  forget_loss();
  replica_.step = state.count("step");
  state.copy_out("parameters", replica_.weights());
  if (!variables_.empty()) state.copy_out("variables", replica_.variables());
  replica_.sampler.load(state);
  parts_.optimizer->load(state);
  best_weights_.load(state, replica_.step);
  load_points(true, true);
  weighting_.load(state);
}

void Worker::set_profiling(bool on) {
  timeline_ = on ? std::make_unique<Timeline>([&] { device_context_.synchronize(); }) : nullptr;
}

void Worker::set_record_once(bool on) {
  together(*device_context_.hosts, [&] { recordings_.start(on); });
}

std::vector<double> Worker::losses() const {
  device_context_.synchronize();
  return values_of(exchange_.losses().to(at::kCPU, at::kDouble).div(scales_of(parts_.loss)));
}

StepStatus Worker::status() const {
  device_context_.synchronize();
  return best_weights_.read();
}

std::string Worker::placement() const {
  std::string text;
  const auto add = [&](const std::string& what, const Tensor& tensor) {
    text += fmt::format("pinn: replica {} has {} on {}: {}\n", replica_.shard, shape_of(tensor),
                        tensor.is_cpu() && device_context_.device.is_cpu() ? device_context_.id
                                                                           : tensor.device().str(),
                        what);
  };
  add("weights", replica_.parameters);
  add("gradient", exchange_.gradient());
  add("best weights", best_weights_.best());
  add("last finite weights", best_weights_.last_finite());
  for (const auto& [what, tensor] : parts_.optimizer->memory()) add(what, tensor);
  for (const Term& term : parts_.loss.terms()) {
    add(fmt::format("points of \"{}\", {}", term.name(), term.points().placement()),
        term.points().held());
  }
  return text;
}

}  // namespace pinn::detail
