#include <algorithm>
#include <charconv>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "command_line.hpp"

namespace example {
namespace {

template <class Value>
void add_choice(CLI::App& app, const std::string& flag, Value& value,
                const std::map<std::string, Value>& choices, const std::string& help) {
  const auto usual =
      std::ranges::find_if(choices, [&](auto& entry) { return entry.second == value; });
  app.add_option_function<std::string>(
         flag, [&value, choices](const std::string& name) { value = choices.at(name); }, help)
      ->check(CLI::IsMember(choices))
      ->type_name("")
      ->default_str(usual->first);
}

/// Adds an integer flag that is read in decimal only, because CLI11's own conversion takes 010 as 8
/// and wraps -1 around.
template <class Value>
void add_count(CLI::App& app, const std::string& flag, Value& value, const std::string& help) {
  const auto read = [&value, flag](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && *end == '\0' && !text.starts_with('-')) return;
    throw CLI::ValidationError(flag, fmt::format("\"{}\" is not a whole number in range", text));
  };
  app.add_option_function<std::string>(flag, read, help)
      ->type_name("N")
      ->default_str(std::to_string(value));
}

void add_path(CLI::App& app, const std::string& flag, std::filesystem::path& path,
              const std::string& help) {
  const auto read = [&path, flag](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(flag, "the path is empty");
    path = text;
  };
  app.add_option_function<std::string>(flag, read, help)
      ->type_name("PATH")
      ->default_str(path.string());
}

void add_runtime_flags(CLI::App& app, pinn::RuntimeOptions& runtime) {
  using pinn::Backend, pinn::Strategy;
  add_choice(app, "--strategy", runtime.strategy,
             {{"auto", Strategy::automatic},
              {"one-device", Strategy::one_device},
              {"mirrored", Strategy::mirrored},
              {"multi-worker", Strategy::multi_worker}},
             "How the work is spread over devices");
  add_choice(app, "--backend", runtime.backend,
             {{"auto", Backend::automatic}, {"nccl", Backend::nccl}, {"mpi", Backend::mpi}},
             "What sums the gradients");
  app.add_option("--devices", runtime.devices,
                 "cpu, cuda, a count, or a list such as cuda:0,cuda:2")
      ->type_name("LIST");
  add_count(app, "--threads", runtime.threads, "Threads of each device; 0 shares out the cores");
  app.add_flag("--tf32", runtime.tf32, "Faster and coarser float32 products on a GPU");
}

void add_job_flags(CLI::App& app, Flags& flags) {
  add_count(app, "--checkpoint-every", flags.checkpoint_every,
            "Steps between checkpoints; 0 is only on a signal");
  app.add_flag("--resume", flags.resume, "Go on from the newest checkpoint in the output folder");
  app.add_flag("--profile", flags.profile, "Say where the time goes, and write trace.json");
  app.add_flag("--log-placement", flags.log_placement, "Say where each tensor lives");
  add_path(app, "--output", flags.output, "Folder for the results and checkpoints");
}

void add_own_flag(CLI::App& app, Flags& flags) {
  if (flags.own_flag == OwnFlag::mesh) add_path(app, "--mesh", flags.mesh, "STL, OBJ or Gmsh");
  if (flags.own_flag == OwnFlag::data) add_path(app, "--data", flags.data, "CSV or HDF5");
  if (flags.own_flag == OwnFlag::subdomains) {
    add_count(app, "--wavenumber", flags.wavenumber, "k, in multiples of pi");
    add_count(app, "--subdomains", flags.subdomains, "In all; 0 is one for each square wavelength");
  }
  if (flags.own_flag != OwnFlag::constraint) return;
  add_choice(app, "--constraint", flags.constraint,
             {{"hard", Constraint::hard}, {"soft", Constraint::soft}},
             "Boundary conditions built into the network (hard) or as loss terms");
}

void add_training_flags(CLI::App& app, Flags& flags) {
  using pinn::Engine, pinn::Precision, pinn::Scaling;
  add_choice(app, "--optimizer", flags.optimizer,
             {{"adam", Method::adam},
              {"lbfgs", Method::lbfgs},
              {"gauss-newton", Method::gauss_newton},
              {"ssbroyden", Method::ssbroyden},
              {"soap", Method::soap},
              {"auto", Method::automatic}},
             "With auto, solve trains the example's network on its points, in float64");
  app.add_option("--time-limit", flags.time_limit, "0 is none, or 60 with --optimizer auto")
      ->type_name("SECONDS")
      ->check(CLI::NonNegativeNumber);
  add_count(app, "--iterations", flags.iterations, "Training steps");
  add_count(app, "--num-domain", flags.num_domain, "Interior points");
  add_choice(app, "--scaling", flags.scaling,
             {{"strong", Scaling::strong}, {"weak", Scaling::weak}},
             "Whether --num-domain is for all ranks together (strong) or for each");
  add_choice(
      app, "--engine", flags.engine,
      {{"auto", Engine::automatic}, {"taylor", Engine::taylor}, {"autograd", Engine::autograd}},
      "How derivatives are taken; auto is taylor wherever it can run");
  add_choice(app, "--precision", flags.precision,
             {{"float32", Precision::float32}, {"float64", Precision::float64}}, "Of the weights");
  add_count(app, "--resample-period", flags.resample_period,
            "Steps between new interior points; 0 is never");
  add_count(app, "--seed", flags.seed, "Of the weights and the points");
  add_count(app, "--batch-size", flags.batch_size, "Collocation points in a step; 0 is all");
  app.add_flag("--shard-conditions", flags.shard_conditions,
               "Split the conditions' points among the devices too");
}

void settle_auto(const CLI::App& app, Flags& flags) {
  for (const char* flag : {"--iterations", "--resample-period", "--profile"}) {
    if (app.count(flag) > 0) throw CLI::ValidationError(flag, "--optimizer auto does not take it");
  }
  if (app.count("--precision") == 0) flags.precision = pinn::Precision::float64;
}

}  // namespace

CommandLine parse(const std::string& name, std::vector<std::string> arguments,
                  const Flags& defaults) {
  CommandLine line{.flags = defaults};
  if (line.flags.output.empty()) line.flags.output = std::filesystem::path("results") / name;
  CLI::App app("Trains the example, and writes its results.", name);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.footer("./run also takes --ranks N, and starts that many ranks with mpirun.");
  add_own_flag(app, line.flags);
  add_training_flags(app, line.flags);
  add_runtime_flags(app, line.flags.runtime);
  add_job_flags(app, line.flags);
  try {
    std::ranges::reverse(arguments);  // CLI11 takes them from the back
    app.parse(arguments);
    if (line.flags.is_auto()) settle_auto(app, line.flags);
  } catch (const CLI::CallForHelp&) {
    return {.exit_status = 0, .message = app.help()};
  } catch (const CLI::ParseError& error) {
    return {.exit_status = 2, .message = fmt::format("{}: {}; see --help\n", name, error.what())};
  }
  return line;
}

}  // namespace example
