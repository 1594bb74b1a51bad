#include <algorithm>
#include <array>

#include <ATen/ops/tensor.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/history_arrays.hpp>

namespace pinn::detail {
namespace {

struct Table {
  const char* name;
  std::vector<double> Evaluation::* values;
  std::vector<std::string> History::* columns;
};

constexpr std::array tables{Table{"train_loss", &Evaluation::train_losses, &History::loss_names},
                            Table{"test_loss", &Evaluation::test_losses, &History::loss_names},
                            Table{"metrics", &Evaluation::metrics, &History::metric_names},
                            Table{"variables", &Evaluation::variables, &History::variable_names}};

}  // namespace

void save_history(const History& history, const std::string& prefix, State& state) {
  std::vector<std::int64_t> steps(history.evaluations.size());
  std::ranges::transform(history.evaluations, steps.begin(), &Evaluation::step);
  state.put(prefix + "step", at::tensor(steps, at::kLong));
  for (const Table& table : tables) {
    std::vector<double> values;
    for (const Evaluation& row : history.evaluations) {
      std::ranges::copy(row.*table.values, std::back_inserter(values));
    }
    state.put(prefix + table.name,
              at::tensor(values, at::kDouble)
                  .view({std::ssize(steps), std::ssize(history.*table.columns)}));
  }
}

void load_history(const State& state, const std::string& prefix, History& history) {
  const Tensor& steps = state.get(prefix + "step", {-1});
  history.evaluations.resize(steps.size(0));
  for (std::int64_t row = 0; row < steps.size(0); ++row) {
    Evaluation& evaluation = history.evaluations[row];
    evaluation.step = steps[row].item<std::int64_t>();
    for (const Table& table : tables) {
      if ((history.*table.columns).empty()) continue;
      evaluation.*table.values = values_of(
          state.get(prefix + table.name, {steps.size(0), std::ssize(history.*table.columns)})[row]);
    }
  }
}

}  // namespace pinn::detail
