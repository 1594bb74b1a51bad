#include <cstdio>
#include <exception>
#include <iostream>

#include <fmt/format.h>

#include <pinn/io/files.hpp>
#include <pinn/io/vtk.hpp>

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

pinn::TrainOptions Flags::train_options() const {
  return {.iterations = iterations,
          .callbacks = {pinn::Resampler{resample_period}},
          .checkpoints = {.directory = output, .every = checkpoint_every, .resume = resume},
          .profile = profile};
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
  if (model.runtime().rank() != 0) return;
  fmt::print("{} steps in {:.1f} s, {:.2f} ms each\n", result.iterations - result.resumed_at,
             result.seconds, 1e3 * result.seconds_per_step);
  fmt::print("lowest loss {:.2e} at step {}", result.best_loss, result.best_step);
  for (std::size_t i = 0; i < saved.metrics.size(); ++i) {
    fmt::print(", {} {:.2e}", result.history.metric_names[i], saved.metrics[i]);
  }
  for (const Figures& some : {model.network().variables(), figures}) {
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
  model.compile(recipe.adam, recipe.compile);
  pinn::TrainOptions options = flags.train_options();
  options.refinement = recipe.refinement;
  const pinn::TrainResult result = model.train(options);
  model.restore_best();
  report(model, result, flags, figures_of ? figures_of(model) : Figures());
}

}  // namespace example
