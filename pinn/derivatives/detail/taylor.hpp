// The fused engine for a CPU: jets go forward through the network and their adjoints come back.
#pragma once

#include <optional>
#include <vector>

#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/planning.hpp>

namespace pinn::detail {

/// Results repeat bit for bit with the same kernel and the same number of threads.
class TaylorEvaluator final : public FusedEvaluator {
 public:
  TaylorEvaluator(FNN fnn, Equations equations, int threads,
                  const Kernel& kernel = chosen_kernel());

  std::shared_ptr<const CommandList> begin(const Request& request) override;
  [[nodiscard]] Jacobian jacobian(const Request& request) override;

 private:
  struct Pass {
    const Plan& plan;
    const Layout& layout;
    Laps* laps = nullptr;
    /// Receives the Jacobian's factors if it is defined, in the format of `Job::factors`.
    Tensor factors;
  };

  [[nodiscard]] int lanes(const Request& request) const;
  [[nodiscard]] int useful_threads(const Request& request) const;
  /// Grows the workspaces to fit a sweep of `plan`, and returns the layout of that sweep.
  [[nodiscard]] Layout allocate(const Request& request, const Plan& plan);
  void refresh(const Request& request);
  template <class T>
  void sweep(const Request& request, const Pass& pass);

  const Kernel& kernel_;
  /// The workspace of each thread.
  std::vector<Tensor> workspaces_;
  /// A gradient buffer for each range of points but the first, which adds straight to the request's
  /// gradient. Between sweeps the buffers hold zeros.
  std::vector<Tensor> gradients_;
  std::optional<at::ScalarType> dtype_;
  Layout layout_;
};

}  // namespace pinn::detail
