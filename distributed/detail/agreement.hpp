// Collectives on text, for what ranks must agree on before they start.
#pragma once

#include <string>

#include <pinn/distributed/detail/communicator.hpp>

namespace pinn::detail {

[[nodiscard]] std::string from_rank_0(Communicator& ranks, std::string text);

/// Throws on all ranks, quoting both, if any rank's `settings` differ from rank 0's.
void require_same(Communicator& ranks, const std::string& settings);

}  // namespace pinn::detail
