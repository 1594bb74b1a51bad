#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <pinn/distributed/detail/communicator.hpp>

namespace pinn::detail {

/// NCCL's calls on one of its communicators, with no logic of their own. They queue their work on
/// the current stream, and return NCCL's text for an error. The destructor frees the communicator.
class NcclCalls {
 public:
  using Id = std::array<char, 128>;
  using Error = std::optional<std::string>;

  virtual ~NcclCalls() = default;

  [[nodiscard]] virtual Error unique_id(Id& id) = 0;
  [[nodiscard]] virtual Error init_rank(int size, const Id& id, int rank) = 0;
  [[nodiscard]] virtual Error all_reduce(void* values, std::size_t count, at::ScalarType dtype) = 0;
  [[nodiscard]] virtual Error broadcast(void* values, std::size_t bytes, int root) = 0;
  /// Queues the sends and receives of `halos` as one NCCL group.
  [[nodiscard]] virtual Error exchange(const std::vector<HaloBuffer>& halos) = 0;
  [[nodiscard]] virtual Error async_error() = 0;
  virtual void abort() = 0;
};

/// Returns a communicator for tensors on this replica's GPU. The call is collective over `hosts`,
/// which is needed only to start. If the process has `other_gpus`, the communicator's calls stay
/// out of CUDA graphs, where NCCL may then deadlock.
[[nodiscard]] std::shared_ptr<Communicator> nccl_communicator(std::unique_ptr<NcclCalls> nccl,
                                                              Communicator& hosts, double timeout,
                                                              bool other_gpus = false);

}  // namespace pinn::detail
