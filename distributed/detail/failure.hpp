// Turns an exception on some ranks into one on all, so that none is left waiting.
#pragma once

#include <exception>
#include <string>

#include <pinn/distributed/detail/communicator.hpp>

namespace pinn::detail {

/// Runs `work`, and returns what it threw, if anything.
template <class Work>
[[nodiscard]] std::exception_ptr attempt(const Work& work) {
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

/// Throws on all ranks if any has a `failure`. Failed ranks rethrow their own, and the others throw
/// `std::runtime_error` with the first failed rank's number and message. All ranks must call it.
void share_failure(Communicator& ranks, const std::exception_ptr& failure);

/// Runs `work`, which must not communicate, and then throws on all ranks or on none. All ranks must
/// call it.
template <class Work>
void together(Communicator& ranks, const Work& work) {
  share_failure(ranks, attempt(work));
}

/// Whether `failure` only reports that of another rank.
[[nodiscard]] bool is_relayed(const std::exception_ptr& failure);

/// The message of an exception, without the stack trace that LibTorch appends.
[[nodiscard]] std::string message_of(const std::exception_ptr& failure);

}  // namespace pinn::detail
