// The joint engine for a CPU.
#pragma once

#include <cstdint>
#include <vector>

#include <pinn/derivatives/detail/joint.hpp>
#include <pinn/derivatives/detail/sweeper.hpp>

namespace pinn::detail {

/// Shares the points of all terms out among the threads at once. While the plans stay the same, the
/// other threads start on the last plans as the caller records the terms, and a sweep is done again
/// if that recording shows a change.
class JointTaylorEvaluator final : public JointEvaluator {
 public:
  explicit JointTaylorEvaluator(int threads) : sweeper_(threads, chosen_kernel()) {}

  std::shared_ptr<const CommandList> begin(const JointRequest& request) override;

 private:
  /// A copy of a term's plan, which recording cannot change under the threads that run it.
  struct Prepared {
    const Planning* planning;
    std::int64_t revision;
    Plan plan;
    Layout layout;
  };

  [[nodiscard]] bool is_prepared_for(const JointRequest& request) const;
  void prepare(const JointRequest& request);
  void sweep(const JointRequest& request, const std::function<void()>& meanwhile);

  Sweeper sweeper_;
  std::vector<Prepared> terms_;
  /// The number of requests since a plan last changed.
  std::int64_t calm_ = 0;
};

}  // namespace pinn::detail
