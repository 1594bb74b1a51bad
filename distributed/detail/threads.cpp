#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

constexpr int no_root = -1;
constexpr int exchanging = -2;

/// The state that one thread publishes to the others, on a cache line of its own.
struct alignas(64) Seat {
  std::atomic<std::uint64_t> meetings = 0;
  void* values = nullptr;
  std::size_t bytes = 0;
  int root = no_root;
  std::vector<HaloBuffer> halos;
};

class ThreadCommunicator final : public Communicator {
 public:
  ThreadCommunicator(std::shared_ptr<std::vector<Seat>> seats, int rank, double timeout)
      : seats_(std::move(seats)), rank_(rank), timeout_(timeout) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(seats_->size()); }

  void allreduce(const at::Tensor& values) override {
    show(values.data_ptr(), values.nbytes(), no_root);
    if (values.scalar_type() == at::kDouble) {
      sum_slice<double>(values.numel());
    } else {
      sum_slice<float>(values.numel());
    }
    meet();
  }

  void broadcast(const at::Tensor& values, int root) override {
    show(values.data_ptr(), values.nbytes(), root);
    if (rank_ != root && values.numel() > 0) {
      std::memcpy(values.data_ptr(), seat(root).values, values.nbytes());
    }
    meet();
  }

  /// Publishes the halo buffers. Each thread copies what it receives when it calls the completion.
  Completion exchange(std::vector<HaloBuffer> halos) override {
    seat(rank_).halos = std::move(halos);
    return [this] {
      show(nullptr, 0, exchanging);
      for (const auto& [peer, _, received] : seat(rank_).halos) {
        const auto theirs = std::ranges::find(seat(peer).halos, rank_, &HaloBuffer::peer);
        if (theirs == seat(peer).halos.end() || theirs->sent.nbytes() != received.nbytes()) {
          end_job("the replicas are out of step");
        }
        if (received.numel() > 0) {
          std::memcpy(received.data_ptr(), theirs->sent.data_ptr(), received.nbytes());
        }
      }
      meet();
    };
  }

 private:
  [[nodiscard]] Seat& seat(int rank) const { return (*seats_)[rank]; }

  /// Returns once all threads have called it.
  void meet() const {
    const std::uint64_t meeting = ++seat(rank_).meetings;
    for (int other = 0; other < size(); ++other) {
      if (wait_until([&] { return seat(other).meetings >= meeting; }, timeout_)) continue;
      give_up(fmt::format("replica {}", rank_), fmt::format("replica {}", other), timeout_);
    }
  }

  void show(void* values, std::size_t bytes, int root) const {
    Seat& mine = seat(rank_);
    mine.values = values;
    mine.bytes = bytes;
    mine.root = root;
    meet();
    for (const Seat& other : *seats_) {
      if (other.bytes != mine.bytes || other.root != root) end_job("the replicas are out of step");
    }
  }

  /// Each thread sums one slice of all tensors, in rank order, and hands it to all.
  template <class T>
  void sum_slice(std::int64_t count) const {
    const std::int64_t begin = count * rank_ / size();
    const std::int64_t length = count * (rank_ + 1) / size() - begin;
    const auto slice_of = [&](int rank) { return static_cast<T*>(seat(rank).values) + begin; };
    T* const sum = slice_of(0);
    for (int r = 1; r < size(); ++r) {
      std::transform(sum, sum + length, slice_of(r), sum, std::plus());
    }
    for (int r = 1; r < size(); ++r) std::copy_n(sum, length, slice_of(r));
  }

  std::shared_ptr<std::vector<Seat>> seats_;
  int rank_;
  double timeout_;
};

}  // namespace

std::vector<std::shared_ptr<Communicator>> thread_communicators(int size, double timeout) {
  const auto seats = std::make_shared<std::vector<Seat>>(size);
  std::vector<std::shared_ptr<Communicator>> communicators(size);
  for (int rank = 0; rank < size; ++rank) {
    communicators[rank] = std::make_shared<ThreadCommunicator>(seats, rank, timeout);
  }
  return communicators;
}

}  // namespace pinn::detail
