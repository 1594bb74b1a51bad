// Turns an estimate of the error into a `Report`, with its warnings.
#pragma once

#include <pinn/training/detail/solve/estimate.hpp>
#include <pinn/training/report.hpp>

namespace pinn::detail {

/// How the training went, which says what to try next.
struct Course {
  double target = 0;
  Stop stop = Stop::iterations;
  bool overfits = false;
  bool is_second_order = false;
};

[[nodiscard]] Report report_on(const Worker& worker, const Estimate& estimate,
                               const Course& course);

}  // namespace pinn::detail
