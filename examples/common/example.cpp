#include <cstdio>
#include <exception>
#include <iostream>

#include <fmt/format.h>

#include <pinn/results/results.hpp>
#include <pinn/results/vtk.hpp>

#include "command_line.hpp"
#include "example.hpp"

namespace example {

pinn::PDEOptions Flags::points(pinn::PDEOptions options) const {
  options.num_domain = num_domain;
  options.scaling = scaling;
  options.batch_size = batch_size;
  options.shard_conditions = shard_conditions;
  return options;
}

pinn::ModelOptions Flags::model_options() const {
  return {.precision = precision, .seed = seed, .log_placement = log_placement};
}

pinn::Optimizer Flags::optimizer_or(const pinn::Adam& adam) const {
  if (optimizer == Method::lbfgs) return pinn::LBFGS();
  if (optimizer == Method::gauss_newton) return pinn::GaussNewton();
  if (optimizer == Method::ssbroyden) return pinn::SSBroyden();
  if (optimizer != Method::soap) return adam;
  pinn::SOAP soap{.lr = adam.lr};
  soap.decay = {adam.decay.steps, adam.decay.rate, adam.decay.kind, soap.decay.warmup};
  return soap;
}

pinn::TrainResult train(pinn::Model& model, const Flags& flags,
                        const pinn::Refinement& refinement) {
  if (flags.is_auto()) {
    pinn::SolveOptions options{.checkpoints = {flags.output, flags.checkpoint_every, flags.resume}};
    if (flags.time_limit > 0) options.time_limit = flags.time_limit;
    return pinn::solve(model, options);
  }
  const bool is_slow = flags.optimizer == Method::gauss_newton;
  pinn::TrainResult result =
      model.train({.iterations = flags.iterations,
                   .display_every = is_slow ? 50 : 1000,
                   .callbacks = {pinn::Resampler{flags.resample_period}},
                   .checkpoints = {flags.output, flags.checkpoint_every, flags.resume},
                   .profile = flags.profile,
                   .refinement = refinement,
                   .time_limit = flags.time_limit});
  model.restore_best();
  return result;
}

int run(int argc, char** argv, const Flags& defaults, const Solver& solve) {
  const std::string name = std::filesystem::path(argv[0]).filename().string();
  try {
    const CommandLine line = parse(name, {argv + 1, argv + argc}, defaults);
    const pinn::Runtime runtime(line.flags.runtime);
    if (line.exit_status) {
      if (runtime.rank() == 0) (line.exit_status == 0 ? std::cout : std::cerr) << line.message;
      return *line.exit_status;
    }
    try {
      solve(runtime, line.flags);
    } catch (const pinn::Interrupted& stop) {
      if (runtime.rank() == 0) fmt::print(stderr, "{}: {} with --resume\n", name, stop.what());
      return 128 + stop.signal();
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 1;
  }
}

void report(pinn::Model& model, const pinn::TrainResult& result, const Flags& flags,
            const Figures& figures) {
  const pinn::Evaluation saved = pinn::write_results(flags.output, model, result, figures);
  if (model.problem().geometry().space_dim() <= 3) {
    pinn::write_vtk(flags.output / "solution.vtkhdf", model);
  }
  const Figures variables = model.network().variables();
  if (model.runtime().rank() != 0) return;
  fmt::print("{} steps in {:.1f} s, {:.2f} ms each\n", result.iterations - result.resumed_at,
             result.seconds, 1e3 * result.seconds_per_step);
  fmt::print("lowest loss {:.2e} at step {}", result.best_loss, result.best_step);
  for (std::size_t i = 0; i < saved.metrics.size(); ++i) {
    fmt::print(", {} {:.2e}", result.history.metric_names[i], saved.metrics[i]);
  }
  for (const Figures& some : {variables, figures}) {
    for (const auto& [name, value] : some) fmt::print("\n{}: {:.5g}", name, value);
  }
  fmt::print("\nresults are in {}\n", flags.output.string());
}

void solve(const pinn::Runtime& runtime, const Flags& flags, const pinn::PDE& problem,
           const pinn::FNN& net, Recipe recipe,
           const std::function<Figures(const pinn::Model&)>& figures_of) {
  pinn::Model model(runtime, problem, net, flags.model_options());
  recipe.compile.engine = flags.engine;
  if (problem.options().solution) recipe.compile.metrics = {"l2 relative error"};
  model.compile(flags.optimizer_or(recipe.adam), recipe.compile);
  const pinn::TrainResult result = train(model, flags, recipe.refinement);
  report(model, result, flags, figures_of ? figures_of(model) : Figures());
}

}  // namespace example
