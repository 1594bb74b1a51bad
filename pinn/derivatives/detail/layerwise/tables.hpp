#pragma once

#include <span>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>

namespace pinn::detail {

struct ProgramView;

/// A plan's programs and the loss weights, in the device's memory. The kernels read them as they
/// run, so the numbers can change without capturing a CUDA graph again.
class Tables {
 public:
  /// The tables have the precision and the device of `like`.
  Tables(const Plan& plan, std::span<const double> weights, const Tensor& like);

  /// Whether `plan` has the same channels, and programs that fit in the allocated memory.
  [[nodiscard]] bool have_room_for(const Plan& plan) const;
  /// Queues the copies of the programs and weights to the device, and does not wait for them.
  void fill(const Plan& plan, std::span<const double> weights) const;

  [[nodiscard]] const Channels& channels() const { return channels_; }
  [[nodiscard]] std::int64_t variables() const { return variables_; }
  [[nodiscard]] ProgramView inputs() const;
  [[nodiscard]] ProgramView residuals() const;
  [[nodiscard]] const Tensor& weights() const { return weights_; }
  [[nodiscard]] std::vector<Tensor> memory() const;

 private:
  /// The bytes of a `Program`.
  struct Code {
    Code(const Program& program, at::Device device);
    [[nodiscard]] ProgramView view() const;
    void fill(Program program) const;

    Tensor steps;
    Tensor results;
  };

  Channels channels_;
  std::int64_t variables_;
  Code inputs_;
  Code residuals_;
  Tensor weights_;
};

}  // namespace pinn::detail
