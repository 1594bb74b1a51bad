#pragma once

#include <string>

#include <pinn/training/detail/loss.hpp>
#include <pinn/training/refinement.hpp>

namespace pinn::detail {

/// Throws unless `refinement` can be done on this loss.
void check(const Refinement& refinement, const Replica& replica, const Loss& loss);
[[nodiscard]] std::string text_of(const Refinement& refinement);

/// Collective over the replicas. Chooses candidates by their residuals, and adds them to the
/// replica's sampler or replaces its interior points with them.
void refine(const Refinement& refinement, Replica& replica, Loss& loss);

}  // namespace pinn::detail
