#include <stdexcept>

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>

namespace pinn::detail {

std::string from_rank_0(Communicator& ranks, std::string text) {
  std::int64_t length = std::ssize(text);
  ranks.broadcast(at::from_blob(&length, {1}, at::kLong), 0);
  text.resize(length);
  ranks.broadcast(at::from_blob(text.data(), {length}, at::kByte), 0);
  return text;
}

void require_same(Communicator& ranks, const std::string& settings) {
  const std::string first = from_rank_0(ranks, settings);
  together(ranks, [&] {
    if (settings == first) return;
    throw std::invalid_argument(fmt::format("the ranks disagree: rank 0 has {}, but rank {} has {}",
                                            first, ranks.rank(), settings));
  });
}

}  // namespace pinn::detail
