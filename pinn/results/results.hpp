// docs/files.md describes the formats.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <pinn/training/model.hpp>

namespace pinn {

/// Collective. Rank 0 writes model.h5, history.h5, solution.h5 and summary.json into `directory`,
/// and trace.json if there is a profile, replacing earlier ones. The model, the solution and the
/// metrics are those of the present weights, and their evaluation is returned. `figures` go into
/// the summary too.
Evaluation write_results(const std::filesystem::path& directory, Model& model,
                         const TrainResult& result,
                         const std::map<std::string, double>& figures = {});

}  // namespace pinn
