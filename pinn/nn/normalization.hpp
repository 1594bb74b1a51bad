#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <pinn/distributed/runtime.hpp>
#include <pinn/tensor.hpp>

namespace pinn {

/// Maps each input z of a network's first layer to (z − mean) / √variance. An input whose variance
/// is 0 is only shifted. An empty normalisation changes nothing.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> variance;

  friend bool operator==(const Normalization&, const Normalization&) = default;
};

/// A function that returns the next batch at each call, and std::nullopt after the last.
using BatchSource = std::function<std::optional<Tensor>()>;

/// Returns the mean and the variance (over N, not N − 1) of each column, over the rows of all ranks
/// together. Collective: each rank gives its own rows (N, inputs), which may be none. A value that
/// is not finite is an error.
[[nodiscard]] Normalization adapt(const Runtime& runtime, const Tensor& rows);
/// Returns the mean and the variance of each column over all ranks, for rows that come in batches.
/// Only one batch is held at a time. Collective.
[[nodiscard]] Normalization adapt(const Runtime& runtime, const BatchSource& next_batch);

}  // namespace pinn
