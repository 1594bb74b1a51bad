#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <pinn/geometry/products.hpp>
#include <pinn/prediction/network.hpp>
#include <pinn/problem/detail/condition_parts.hpp>
#include <pinn/problem/pde.hpp>

namespace pinn::detail {

/// The part of a problem that lies in one window of time.
class TimeWindow {
 public:
  /// `derivatives` is the number of derivatives by time that the window takes over with the values.
  TimeWindow(PDE problem, double start, double end, int derivatives);

  /// Returns the window's problem, which continues the network `before` if there is one.
  [[nodiscard]] PDE problem(const std::optional<Network>& before) const;

  /// Returns what one window hands to the next: the solution, and then its derivatives by time.
  [[nodiscard]] Tensor state(const Tensor& x, const Tensor& u) const;
  /// Whether the condition is an `IC`, or any other that picks only points of the first instant.
  [[nodiscard]] bool is_initial(const Condition& condition) const;
  /// Returns the numbers of the `rows`, of `group` points each, that lie in the window. Throws if
  /// one lies partly in it.
  [[nodiscard]] std::vector<std::int64_t> within(const Points& rows, std::int64_t group = 1,
                                                 const std::string& name = "") const;

 private:
  [[nodiscard]] std::optional<ConditionParts> part_of(ConditionParts parts) const;
  [[nodiscard]] Condition continuing(const Network& before, const Geometry& geometry) const;

  PDE problem_;
  int axis_;
  TimeDomain time_;
  int derivatives_;
};

}  // namespace pinn::detail
