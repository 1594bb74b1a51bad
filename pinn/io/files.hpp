// docs/files.md describes the formats.
#pragma once

#include <filesystem>

#include <pinn/nn/network.hpp>
#include <pinn/training/model.hpp>

namespace pinn {

/// Reads what `Model::save` wrote, or the network of a checkpoint. A file cannot hold code, so a
/// network that had transforms needs the same ones here; none, or others, is an error. Throws
/// `std::runtime_error`.
[[nodiscard]] Network load(const std::filesystem::path& path, const Transforms& transforms = {});

/// Collective. Rank 0 writes model.h5, history.h5, solution.h5 and summary.json into `directory`,
/// and trace.json if there is a profile, replacing earlier ones. The model, the solution and the
/// metrics are those of the present weights, and their evaluation is returned.
Evaluation write_results(const std::filesystem::path& directory, Model& model,
                         const TrainResult& result);

}  // namespace pinn
