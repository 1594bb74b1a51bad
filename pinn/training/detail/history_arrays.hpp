// Stores a history as arrays with a row for each evaluation: step, train_loss, test_loss, metrics
// and variables.
#pragma once

#include <string>

#include <pinn/detail/state.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

void save_history(const History& history, const std::string& prefix, State& state);
/// Reads the evaluations into `history`, whose names must already be set.
void load_history(const State& state, const std::string& prefix, History& history);

}  // namespace pinn::detail
