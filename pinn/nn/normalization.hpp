#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <pinn/distributed/runtime.hpp>
#include <pinn/tensor.hpp>

namespace pinn {

/// Takes each input z of a network's first layer to (z − mean) / √variance. An input whose variance
/// is 0 is only shifted. Empty, it changes nothing.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> variance;

  friend bool operator==(const Normalization&, const Normalization&) = default;
};

/// Gives one batch after another, and then nothing.
using BatchSource = std::function<std::optional<Tensor>()>;

/// Collective. The mean and the variance (over N, not N − 1) of each column, over the rows of all
/// ranks together. Each rank gives its own rows (N, inputs), which may be none. A value that is not
/// finite is an error.
[[nodiscard]] Normalization adapt(const Runtime& runtime, const Tensor& rows);
/// The same for rows that come in batches, of which it holds one at a time.
[[nodiscard]] Normalization adapt(const Runtime& runtime, const BatchSource& next_batch);

}  // namespace pinn
