#include <cstdio>
#include <stdexcept>
#include <utility>

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/nccl.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

void require_started(const NcclCalls::Error& error) {
  if (!error) return;
  throw std::runtime_error(fmt::format(
      "NCCL could not start: {}; set NCCL_DEBUG=INFO to see more, or use the mpi backend", *error));
}

/// A failure to start throws on all replicas. A later one ends the job, as the others may already
/// have queued work that will never finish.
class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(std::unique_ptr<NcclCalls> nccl, Communicator& hosts, double timeout,
                   bool other_gpus)
      : nccl_(std::move(nccl)),
        rank_(hosts.rank()),
        size_(hosts.size()),
        timeout_(timeout),
        other_gpus_(other_gpus) {
    NcclCalls::Id id{};
    together(hosts, [&] {
      if (rank_ == 0) require_started(nccl_->unique_id(id));
    });
    hosts.broadcast(at::from_blob(id.data(), {std::ssize(id)}, at::kByte), 0);
    together(hosts, [&] {
      const Watchdog watchdog(who(), "another to start NCCL", timeout_);
      require_started(nccl_->init_rank(size_, id, rank_));
    });
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool capturable() const override { return !other_gpus_; }

  void allreduce(const at::Tensor& values) override {
    queue(values, [&] {
      return nccl_->all_reduce(values.data_ptr(), values.numel(), values.scalar_type());
    });
  }

  void broadcast(const at::Tensor& values, int root) override {
    queue(values, [&] { return nccl_->broadcast(values.data_ptr(), values.nbytes(), root); });
  }

  /// Queues the exchange. The stream keeps the order, so the completion has nothing to wait for.
  Completion exchange(std::vector<HaloBuffer> halos) override {
    const Watchdog watchdog(who(), "another in NCCL", timeout_);
    check(nccl_->exchange(halos));
    return [] {};
  }

  void await(const std::function<bool()>& done) override {
    const auto done_and_sound = [&] {
      check(nccl_->async_error());
      return done();
    };
    if (wait_until(done_and_sound, timeout_)) return;
    abandon(
        fmt::format("{} waited {:g} s for NCCL: a GPU or a link is lost or stuck (or raise "
                    "PINN_TIMEOUT)",
                    who(), timeout_));
  }

 private:
  [[nodiscard]] std::string who() const { return fmt::format("replica {}", rank_); }

  /// Makes an NCCL call under a watchdog, since it can block, as the first does while it connects.
  template <class Call>
  void queue(const at::Tensor& values, const Call& call) {
    if (values.numel() == 0) return;
    const Watchdog watchdog(who(), "another in NCCL", timeout_);
    check(call());
  }

  void check(const NcclCalls::Error& error) {
    if (error) abandon(fmt::format("NCCL failed on {}: {}", who(), *error));
  }

  /// Aborts NCCL, which frees the GPU from kernels that wait for ever, and ends the job. The abort
  /// may itself hang, so it gets one second.
  [[noreturn]] void abandon(const std::string& why) {
    const std::jthread aborter([&] {
      nccl_->abort();
      end_job(why.c_str());
    });
    std::this_thread::sleep_for(std::chrono::seconds(1));
    end_job(why.c_str());
  }

  std::unique_ptr<NcclCalls> nccl_;
  int rank_;
  int size_;
  double timeout_;
  bool other_gpus_;
};

}  // namespace

std::shared_ptr<Communicator> nccl_communicator(std::unique_ptr<NcclCalls> nccl,
                                                Communicator& hosts, double timeout,
                                                bool other_gpus) {
  return std::make_shared<NcclCommunicator>(std::move(nccl), hosts, timeout, other_gpus);
}

}  // namespace pinn::detail
