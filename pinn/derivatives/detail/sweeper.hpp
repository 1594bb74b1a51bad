// Shares the sweeps of the CPU's fused kernel out among threads.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>

namespace pinn::detail {

/// Results repeat bit for bit with the same kernel and the same number of threads.
class Sweeper {
 public:
  /// One plan's way through a network, at the points of a request.
  struct Pass {
    const Request& request;
    const Plan& plan;
    const Layout& layout;
    /// The place of the plan's first equation among the losses.
    int first_equation = 0;
    /// Receives the Jacobian's factors if it is defined, in the format of `Job::factors`.
    Tensor factors;
  };

  Sweeper(int threads, const Kernel& kernel) : kernel_(kernel), workspaces_(threads) {}

  /// Grows the workspaces to fit a sweep of `plan`, and returns the layout of that sweep.
  [[nodiscard]] Layout allocate(const Architecture& network, const Request& request,
                                const Plan& plan);
  /// Runs passes whose requests have the same parameters and gradient, and adds to any `losses`.
  /// The calling thread runs `meanwhile` before it joins the others.
  void run(const Architecture& network, std::span<const Pass> passes, const Tensor& losses,
           const std::function<void()>& meanwhile = {});

 private:
  [[nodiscard]] int lanes(const Request& request) const;
  [[nodiscard]] int useful_threads(std::span<const Pass> passes) const;
  template <class T>
  void sweep(const Architecture& network, std::span<const Pass> passes, const Tensor& losses,
             Laps* laps, const std::function<void()>& meanwhile);

  const Kernel& kernel_;
  /// The workspace of each thread.
  std::vector<Tensor> workspaces_;
  /// A gradient buffer for each range of points but the first, which adds straight to the request's
  /// gradient. Between sweeps the buffers hold zeros.
  std::vector<Tensor> gradients_;
};

}  // namespace pinn::detail
