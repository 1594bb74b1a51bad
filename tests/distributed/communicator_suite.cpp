#include <thread>

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <pinn/distributed/detail/agreement.hpp>

#include "distributed/communicator_suite.hpp"

namespace pinn::test {
namespace {

using detail::Member;

/// Sizes around the number of ranks, and one past where MPI changes its algorithm.
constexpr std::array sizes{0, 1, 3, 5, 100'003};

at::Tensor summed(const Member& member, const at::Tensor& mine) {
  const at::Tensor values = mine.to(member.device, mine.scalar_type(), false, /*copy=*/true);
  member.peers->allreduce(values);
  member.synchronize();
  return values.cpu();
}

TEST_P(Communicators, NumberTheirRanksOnceEach) {
  on_each([](const Member& member) {
    EXPECT_EQ(member.peers->rank(), member.hosts->rank());
    const at::Tensor seen = at::zeros({member.hosts->size()});
    seen[member.peers->rank()].fill_(1);
    EXPECT_TRUE(summed(member, seen).eq(1).all().item<bool>());
  });
}

TEST_P(Communicators, SumAnySizeInBothPrecisions) {
  on_each([](const Member& member) {
    const int ranks = member.peers->size();
    for (const auto dtype : {at::kFloat, at::kDouble}) {
      for (const int size : sizes) {
        const at::Tensor ramp = at::arange(size, dtype);
        EXPECT_TRUE(summed(member, ramp.mul(member.peers->rank() + 1))
                        .equal(ramp.mul(ranks * (ranks + 1) / 2)));
      }
    }
  });
}

TEST_P(Communicators, GiveAllRanksTheSameBits) {
  on_each([](const Member& member) {
    const at::Tensor awkward = at::arange(50'001, at::kFloat).add(member.peers->rank()).tan();
    const at::Tensor sum = summed(member, awkward);
    EXPECT_TRUE(sum.equal(detail::from_rank_0(*member.hosts, sum)));
  });
}

TEST_P(Communicators, PassOnANanFromOneRank) {
  on_each([](const Member& member) {
    const at::Tensor mine = at::zeros({2});
    if (member.peers->rank() == member.peers->size() - 1) mine[0].fill_(std::nan(""));
    const at::Tensor sum = summed(member, mine);
    EXPECT_TRUE(std::isnan(sum[0].item<float>()));
    EXPECT_EQ(sum[1].item<float>(), 0);
  });
}

TEST_P(Communicators, BroadcastAnyTypeFromEveryRoot) {
  on_each([](const Member& member) {
    for (int root = 0; root < member.peers->size(); ++root) {
      for (const int size : sizes) {
        const auto of = [&](int rank) {
          return at::arange(size, at::kLong).add(rank).to(size % 5 == 0 ? at::kDouble : at::kByte);
        };
        const at::Tensor values = of(member.peers->rank()).to(member.device);
        member.peers->broadcast(values, root);
        member.synchronize();
        EXPECT_TRUE(values.cpu().equal(of(root)));
      }
    }
  });
}

TEST_P(Communicators, GatherUnevenAndEmptyParts) {
  on_each([](const Member& member) {
    for (std::size_t round = 0; round < sizes.size(); ++round) {
      const auto of = [&](int rank) {
        const at::Tensor ramp = at::arange(sizes[(round + rank) % sizes.size()], at::kLong);
        return ramp.add(rank).to(rank % 2 == 0 ? at::kByte : at::kDouble).unsqueeze(1);
      };
      const auto text_of = [&](int rank) { return std::string((round + rank) % 3, 'a' + rank); };
      const std::vector parts = detail::gather(*member.hosts, of(member.hosts->rank()));
      const std::vector texts = detail::gather_texts(*member.hosts, text_of(member.hosts->rank()));
      for (int rank = 0; rank < member.hosts->size(); ++rank) {
        EXPECT_TRUE(parts.at(rank).equal(of(rank)));
        EXPECT_EQ(texts.at(rank), text_of(rank));
      }
    }
  });
}

TEST_P(Communicators, ExchangeParcelsOfAnySizeWithNeighbours) {
  on_each([](const Member& member) {
    const int rank = member.peers->rank();
    for (std::size_t round = 0; round < sizes.size(); ++round) {
      const auto message = [&](int from, int to) {
        return at::arange(sizes[(round + from) % sizes.size()], at::kDouble).add(10 * from + to);
      };
      std::vector<detail::Parcel> parcels;
      for (const int peer : {rank - 1, rank + 1}) {
        if (peer < 0 || peer == member.peers->size()) continue;
        parcels.push_back({peer, message(rank, peer).to(member.device),
                           message(peer, rank).zero_().to(member.device)});
      }
      member.peers->exchange(parcels)();
      member.synchronize();
      for (const auto& [peer, _, received] : parcels) {
        EXPECT_TRUE(received.cpu().equal(message(peer, rank)));
      }
    }
  });
}

TEST_P(Communicators, KeepCallsApartWhenRanksArriveAtDifferentTimes) {
  on_each([](const Member& member) {
    for (int round = 0; round < 60; ++round) {
      if (round % 7 == member.peers->rank()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      const at::Tensor sum = summed(member, at::zeros({9}).add(round));
      EXPECT_TRUE(sum.eq(round * member.peers->size()).all().item<bool>());
    }
  });
}

TEST_P(Communicators, TouchOnlyTheViewThatTheyAreGiven) {
  on_each([](const Member& member) {
    const at::Tensor whole = at::zeros({7}).add(1).to(member.device);
    member.peers->allreduce(whole.slice(0, 2, 5));
    member.synchronize();
    EXPECT_EQ(whole.sum().item<float>(), 4 + 3 * member.peers->size());
  });
}

}  // namespace
}  // namespace pinn::test
