// A TEST DOUBLE for NCCL. It moves host memory between threads, and so tests the logic of our
// communicator: its start, its calls and its handling of faults. It says nothing of NCCL or GPUs.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>

#include <ATen/ops/from_blob.h>

#include <pinn/distributed/detail/nccl.hpp>

namespace pinn::test {

class NcclDouble final : public detail::NcclCalls {
 public:
  enum class Fault : std::uint8_t {
    none,
    no_id,
    refuses_to_start,
    hangs_at_start,
    hangs_in_call,
    call_fails,
    link_fails
  };

  explicit NcclDouble(Fault fault = Fault::none) : fault_(fault) {}

  Error unique_id(Id& id) override {
    static std::atomic<char> issued = 0;
    id.back() = ++issued;
    return error_if(Fault::no_id);
  }

  /// Only ranks that hold the same id find each other, as in NCCL.
  Error init_rank(int size, const Id& id, int rank) override {
    static std::mutex mutex;
    static std::map<Id, std::vector<std::shared_ptr<detail::Communicator>>> groups;
    hang_if(Fault::hangs_at_start);
    const std::scoped_lock lock(mutex);
    if (groups[id].empty()) groups[id] = detail::thread_communicators(size, 20);
    threads_ = groups[id].at(rank);
    return error_if(Fault::refuses_to_start);
  }

  Error all_reduce(void* values, std::size_t count, at::ScalarType dtype) override {
    hang_if(Fault::hangs_in_call);
    threads_->allreduce(at::from_blob(values, {static_cast<std::int64_t>(count)}, dtype));
    return error_if(Fault::call_fails);
  }

  Error broadcast(void* values, std::size_t bytes, int root) override {
    threads_->broadcast(at::from_blob(values, {static_cast<std::int64_t>(bytes)}, at::kByte), root);
    return {};
  }

  Error exchange(const std::vector<detail::HaloBuffer>& halos) override {
    threads_->exchange(halos)();
    return {};
  }

  Error async_error() override { return error_if(Fault::link_fails); }
  void abort() override { std::fputs("the double was aborted. ", stderr); }

 private:
  [[nodiscard]] Error error_if(Fault fault) const {
    return fault == fault_ ? Error("an injected fault") : Error();
  }

  void hang_if(Fault fault) const {
    if (fault == fault_) std::this_thread::sleep_for(std::chrono::minutes(1));
  }

  Fault fault_;
  std::shared_ptr<detail::Communicator> threads_;
};

}  // namespace pinn::test
