// Collectives on small things on the host, built on a communicator's two.
#pragma once

#include <string>
#include <vector>

#include <pinn/distributed/detail/communicator.hpp>

namespace pinn::detail {

/// Rank 0's text or tensor. The others' are not looked at.
[[nodiscard]] std::string from_rank_0(Communicator& ranks, std::string text);
[[nodiscard]] at::Tensor from_rank_0(Communicator& ranks, const at::Tensor& values);

/// Every rank's, in rank order. Tensors may differ in shape and type.
[[nodiscard]] std::vector<at::Tensor> gather(Communicator& ranks, const at::Tensor& mine);
[[nodiscard]] std::vector<std::string> gather_texts(Communicator& ranks, const std::string& mine);

/// Throws on all ranks, quoting the first line in which a rank's `settings` differ from rank 0's.
void require_same(Communicator& ranks, const std::string& settings);

void barrier(Communicator& ranks);

}  // namespace pinn::detail
