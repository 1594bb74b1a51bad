#include <thread>

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <pinn/distributed/detail/agreement.hpp>

#include "distributed/communicator_suite.hpp"

namespace pinn::test {
namespace {

using detail::DeviceContext;

/// Sizes around the number of ranks, and one past where MPI changes its algorithm.
constexpr std::array sizes{0, 1, 3, 5, 100'003};

at::Tensor summed(const DeviceContext& context, const at::Tensor& mine) {
  const at::Tensor values = mine.to(context.device, mine.scalar_type(), false, /*copy=*/true);
  context.peers->allreduce(values);
  context.synchronize();
  return values.cpu();
}

TEST_P(Communicators, NumberTheirRanksOnceEach) {
  on_each([](const DeviceContext& context) {
    EXPECT_EQ(context.peers->rank(), context.hosts->rank());
    const at::Tensor seen = at::zeros({context.hosts->size()});
    seen[context.peers->rank()].fill_(1);
    EXPECT_TRUE(summed(context, seen).eq(1).all().item<bool>());
  });
}

TEST_P(Communicators, SumAnySizeInBothPrecisions) {
  on_each([](const DeviceContext& context) {
    const int ranks = context.peers->size();
    for (const auto dtype : {at::kFloat, at::kDouble}) {
      for (const int size : sizes) {
        const at::Tensor ramp = at::arange(size, dtype);
        EXPECT_TRUE(summed(context, ramp.mul(context.peers->rank() + 1))
                        .equal(ramp.mul(ranks * (ranks + 1) / 2)));
      }
    }
  });
}

TEST_P(Communicators, GiveAllRanksTheSameBits) {
  on_each([](const DeviceContext& context) {
    const at::Tensor awkward = at::arange(50'001, at::kFloat).add(context.peers->rank()).tan();
    const at::Tensor sum = summed(context, awkward);
    EXPECT_TRUE(sum.equal(detail::from_rank_0(*context.hosts, sum)));
  });
}

TEST_P(Communicators, PassOnANanFromOneRank) {
  on_each([](const DeviceContext& context) {
    const at::Tensor mine = at::zeros({2});
    if (context.peers->rank() == context.peers->size() - 1) mine[0].fill_(std::nan(""));
    const at::Tensor sum = summed(context, mine);
    EXPECT_TRUE(std::isnan(sum[0].item<float>()));
    EXPECT_EQ(sum[1].item<float>(), 0);
  });
}

TEST_P(Communicators, BroadcastAnyTypeFromEveryRoot) {
  on_each([](const DeviceContext& context) {
    for (int root = 0; root < context.peers->size(); ++root) {
      for (const int size : sizes) {
        const auto of = [&](int rank) {
          return at::arange(size, at::kLong).add(rank).to(size % 5 == 0 ? at::kDouble : at::kByte);
        };
        const at::Tensor values = of(context.peers->rank()).to(context.device);
        context.peers->broadcast(values, root);
        context.synchronize();
        EXPECT_TRUE(values.cpu().equal(of(root)));
      }
    }
  });
}

TEST_P(Communicators, GatherUnevenAndEmptyParts) {
  on_each([](const DeviceContext& context) {
    for (std::size_t round = 0; round < sizes.size(); ++round) {
      const auto of = [&](int rank) {
        const at::Tensor ramp = at::arange(sizes[(round + rank) % sizes.size()], at::kLong);
        return ramp.add(rank).to(rank % 2 == 0 ? at::kByte : at::kDouble).unsqueeze(1);
      };
      const auto text_of = [&](int rank) { return std::string((round + rank) % 3, 'a' + rank); };
      const std::vector parts = detail::gather(*context.hosts, of(context.hosts->rank()));
      const std::vector texts =
          detail::gather_texts(*context.hosts, text_of(context.hosts->rank()));
      for (int rank = 0; rank < context.hosts->size(); ++rank) {
        EXPECT_TRUE(parts.at(rank).equal(of(rank)));
        EXPECT_EQ(texts.at(rank), text_of(rank));
      }
    }
  });
}

TEST_P(Communicators, GatherNumbersInPlace) {
  on_each([](const DeviceContext& context) {
    std::vector<std::int64_t> offsets{0};
    for (int rank = 0; rank < context.peers->size(); ++rank)
      offsets.push_back(offsets[rank] + rank);
    const at::Tensor expected = at::arange(offsets.back(), at::kDouble).add(0.1);
    const at::Tensor mine = expected.clone();
    mine.slice(0, 0, offsets[context.peers->rank()]).zero_();
    mine.slice(0, offsets[context.peers->rank() + 1]).zero_();
    const at::Tensor all = mine.to(context.device);
    context.peers->allgather(all, offsets);
    context.synchronize();
    EXPECT_TRUE(all.cpu().equal(expected));
  });
}

TEST_P(Communicators, ExchangeHalosOfAnySizeWithNeighbours) {
  on_each([](const DeviceContext& context) {
    const int rank = context.peers->rank();
    for (std::size_t round = 0; round < sizes.size(); ++round) {
      const auto message = [&](int from, int to) {
        return at::arange(sizes[(round + from) % sizes.size()], at::kDouble).add(10 * from + to);
      };
      std::vector<detail::HaloBuffer> halos;
      for (const int peer : {rank - 1, rank + 1}) {
        if (peer < 0 || peer == context.peers->size()) continue;
        halos.push_back({peer, message(rank, peer).to(context.device),
                         message(peer, rank).zero_().to(context.device)});
      }
      context.peers->exchange(halos)();
      context.synchronize();
      for (const auto& [peer, _, received] : halos) {
        EXPECT_TRUE(received.cpu().equal(message(peer, rank)));
      }
    }
  });
}

TEST_P(Communicators, KeepCallsApartWhenRanksArriveAtDifferentTimes) {
  on_each([](const DeviceContext& context) {
    for (int round = 0; round < 60; ++round) {
      if (round % 7 == context.peers->rank()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      const at::Tensor sum = summed(context, at::zeros({9}).add(round));
      EXPECT_TRUE(sum.eq(round * context.peers->size()).all().item<bool>());
    }
  });
}

TEST_P(Communicators, TouchOnlyTheViewThatTheyAreGiven) {
  on_each([](const DeviceContext& context) {
    const at::Tensor whole = at::zeros({7}).add(1).to(context.device);
    context.peers->allreduce(whole.slice(0, 2, 5));
    context.synchronize();
    EXPECT_EQ(whole.sum().item<float>(), 4 + 3 * context.peers->size());
  });
}

}  // namespace
}  // namespace pinn::test
