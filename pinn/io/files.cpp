#include <algorithm>

#include <ATen/ops/tensor.h>
#include <nlohmann/json.hpp>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/atomic_file.hpp>
#include <pinn/io/detail/hdf5.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/io/files.hpp>

namespace pinn {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::int64_t grid_points = 10'000;

/// A row for each evaluation.
Tensor table_of(const History& history, std::vector<double> Evaluation::* column,
                std::size_t width) {
  std::vector<double> values;
  for (const Evaluation& row : history.evaluations) {
    values.insert(values.end(), (row.*column).begin(), (row.*column).end());
  }
  return at::tensor(values, at::kDouble)
      .view({std::ssize(history.evaluations), static_cast<std::int64_t>(width)});
}

void write_history(const std::filesystem::path& path, const History& history) {
  std::vector<std::int64_t> steps(history.evaluations.size());
  std::ranges::transform(history.evaluations, steps.begin(), &Evaluation::step);
  const std::size_t terms = history.loss_names.size();
  detail::Hdf5Writer file(path, "pinn history", format_version);
  file.set_texts("loss_names", history.loss_names);
  file.set_texts("metric_names", history.metric_names);
  file.add_array("step", at::tensor(steps, at::kLong));
  file.add_array("train_loss", table_of(history, &Evaluation::train_losses, terms));
  file.add_array("test_loss", table_of(history, &Evaluation::test_losses, terms));
  file.add_array("metrics", table_of(history, &Evaluation::metrics, history.metric_names.size()));
  file.commit();
}

/// The number of distinct coordinates along each axis.
std::vector<std::int64_t> grid_shape(const Points& grid) {
  std::vector<std::int64_t> shape;
  for (const auto axis : grid.colwise()) {
    shape.push_back(grid.rows() / (axis.array() == axis[0]).count());
  }
  return shape;
}

void write_solution(const std::filesystem::path& path, const Model& model) {
  const Points grid = model.problem().geometry().sample(
      Region::interior, {.total = grid_points, .sequence = Sequence::grid});
  const Tensor x = detail::to_tensor(grid, detail::dtype_of(model.options().precision));
  const Tensor u = model.predict(x);
  detail::Hdf5Writer file(path, "pinn solution", format_version);
  file.set_integers("grid_shape", grid_shape(grid));
  file.add_array("x", x);
  file.add_array("u", u);
  if (const Field& solution = model.problem().options().solution) {
    file.add_array("u_exact", detail::per_point(solution(x), x, u.size(1), "the PDE's solution"));
  }
  file.commit();
}

std::string summary_of(const Model& model, const TrainResult& result, const Evaluation& present) {
  nlohmann::ordered_json summary{{"format", "pinn summary"}, {"format_version", format_version}};
  summary["l2_relative_error"] = nullptr;
  for (std::size_t i = 0; i < present.metrics.size(); ++i) {
    std::string key = result.history.metric_names.at(i);
    std::ranges::replace(key, ' ', '_');
    summary[key] = present.metrics[i];
  }
  summary["saved_step"] = present.step;
  summary["final_loss"] = result.final_loss;
  summary["best_loss"] = result.best_loss;
  summary["best_step"] = result.best_step;
  summary["iterations"] = result.iterations;
  summary["seconds"] = result.seconds;
  summary["seconds_per_step"] = result.seconds_per_step;
  summary["ranks"] = model.runtime().ranks();
  summary["threads"] = model.runtime().threads();
  summary["engine"] = model.engine();
  summary["device"] = "cpu";
  summary["precision"] = model.options().precision == Precision::float64 ? "float64" : "float32";
  summary["seed"] = model.options().seed;
  return summary.dump(2) + '\n';
}

}  // namespace

Network load(const std::filesystem::path& path, const Transforms& transforms) {
  return detail::read_model(path, transforms);
}

Evaluation write_results(const std::filesystem::path& directory, Model& model,
                         const TrainResult& result) {
  model.save(directory / "model.h5");
  Evaluation present = model.evaluate();
  detail::together(model.runtime().communicator(), [&] {
    if (model.runtime().rank() != 0) return;
    write_history(directory / "history.h5", result.history);
    write_solution(directory / "solution.h5", model);
    detail::AtomicFile(directory / "summary.json", summary_of(model, result, present)).commit();
  });
  return present;
}

}  // namespace pinn
