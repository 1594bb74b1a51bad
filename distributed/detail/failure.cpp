#include <stdexcept>
#include <string>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/failure.hpp>

namespace pinn::detail {
namespace {

class RelayedFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace

bool is_relayed(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const RelayedFailure&) {
    return true;
  } catch (...) {
    return false;
  }
}

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

void share_failure(Communicator& ranks, const std::exception_ptr& failure) {
  std::string message =
      failure ? fmt::format("rank {}: {}", ranks.rank(), message_of(failure)) : "";
  const at::Tensor all_lengths = at::zeros({ranks.size()}, at::kDouble);
  auto* lengths = all_lengths.data_ptr<double>();
  lengths[ranks.rank()] = static_cast<double>(message.size());
  ranks.allreduce(all_lengths);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (lengths[rank] == 0) continue;
    message.resize(static_cast<std::size_t>(lengths[rank]));
    ranks.broadcast(at::from_blob(message.data(), {std::ssize(message)}, at::kByte), rank);
    if (failure) std::rethrow_exception(failure);
    throw RelayedFailure(message);
  }
}

}  // namespace pinn::detail
