#include <cstdio>
#include <exception>
#include <iostream>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include <pinn/io/files.hpp>

#include "command_line.hpp"
#include "example.hpp"

namespace example {
namespace {

/// Finds out before training, not after, that the results cannot be written.
void prepare_output(const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (!error && access(directory.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw std::system_error(error, "cannot write to --output " + directory.string());
}

}  // namespace

int run(int argc, char** argv, const Flags& defaults, const Solver& solve) {
  const std::string name = std::filesystem::path(argv[0]).filename().string();
  try {
    const CommandLine line = parse(name, {argv + 1, argv + argc}, defaults);
    const pinn::Runtime runtime({.threads = line.flags.threads});
    if (line.exit_status) {
      if (runtime.rank() == 0) (line.exit_status == 0 ? std::cout : std::cerr) << line.message;
      return *line.exit_status;
    }
    if (runtime.rank() == 0) prepare_output(line.flags.output);
    solve(runtime, line.flags);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 1;
  }
}

void report(pinn::Model& model, const pinn::TrainResult& result, const Flags& flags) {
  const pinn::Evaluation saved = pinn::write_results(flags.output, model, result);
  if (model.runtime().rank() != 0) return;
  fmt::print("{} steps in {:.1f} s, {:.2f} ms each\n", result.iterations, result.seconds,
             1e3 * result.seconds_per_step);
  fmt::print("lowest loss {:.2e} at step {}", result.best_loss, result.best_step);
  for (std::size_t i = 0; i < saved.metrics.size(); ++i) {
    fmt::print(", {} {:.2e}", result.history.metric_names[i], saved.metrics[i]);
  }
  fmt::print("\nresults are in {}\n", flags.output.string());
}

}  // namespace example
