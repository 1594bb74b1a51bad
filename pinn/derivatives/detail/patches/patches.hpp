// The fused engine for a field of several patches, on a CPU.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/patches/patch_plans.hpp>
#include <pinn/derivatives/detail/planning.hpp>

namespace pinn::detail {

/// A point visits only the patches that cover it, and each patch sweeps all its points at once. The
/// gradient does not depend on the number of threads.
class PatchEvaluator final : public FusedEvaluator {
 public:
  PatchEvaluator(const FNN& fnn, Equations equations, int threads,
                 const Kernel& kernel = chosen_kernel());

  std::shared_ptr<const CommandList> begin(const Request& request) override;
  [[nodiscard]] Jacobian jacobian(const Request& request) override;

 private:
  /// Everything that a kernel needs to know apart from the parameters and the points.
  struct Route {
    Architecture network;
    Plan plan;
    Layout layout;
  };

  /// A patch and the points that it covers.
  struct Visit {
    const Patch* patch;
    const Route* route;
    std::vector<std::int64_t> numbers;
    /// A row for each point: its coordinates, and then the adjoints of the jets there.
    Tensor rows;
    /// The patch's contribution to the output jets at each point.
    Tensor jets;
  };

  [[nodiscard]] std::int64_t jet_count() const;
  [[nodiscard]] Route route_of(Architecture network, Plan plan, std::int64_t columns,
                               const Tensor& like);
  void refresh(const Request& request);
  void plan_visits(const Tensor& x);
  /// Calls `work` with each of the visits and a thread's number, on all threads.
  template <class Work>
  void each(std::span<Visit> visits, const Work& work) const;
  template <class T>
  [[nodiscard]] Job<T> job_for(const Route& route, const T* parameters, const Tensor& rows,
                               int thread);
  template <class T>
  [[nodiscard]] Job<T> job_for(const Visit& visit, const Request& request, int thread);

  // The three stages: sum the patches' jets, evaluate the residuals, and seed the adjoints to add
  // the gradient.
  template <class T>
  void sum_jets(const Request& request);
  template <class T>
  void take_residuals(const Route& route, const Request& request);
  template <class T>
  void seed(const Visit& visit) const;
  template <class T>
  void add_gradient(std::span<Visit> visits, const Request& request);
  template <class T>
  [[nodiscard]] Piece piece_for(const Visit& visit, const Request& request, int thread);

  const Kernel& kernel_;
  std::vector<Tensor> workspaces_;
  /// A buffer for each thread, to which a kernel adds sums of squares that are never read.
  std::vector<std::vector<double>> unwanted_;
  /// The channels for which the routes were planned.
  Channels channels_;
  PatchPlans plans_;
  /// The route of each form of patch.
  std::map<int, Route> routes_;
  Route of_sums_;
  /// The points, and the patches' visits to them. The visits of patches that are copies of other
  /// replicas' come first.
  Tensor visited_;
  std::vector<Visit> visits_;
  std::span<Visit> of_copies_;
  std::span<Visit> of_own_;
  /// `sums_` holds the request's rows, each followed by the summed jets, and `results_` holds the
  /// plan's results for those rows.
  Tensor sums_;
  Tensor results_;
};

}  // namespace pinn::detail
