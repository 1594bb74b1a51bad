// The communicators that need no launcher.
#include <ATen/ops/zeros.h>

#include "distributed/communicator_suite.hpp"
#include "distributed/nccl_double.hpp"
#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

using detail::DeviceContext;
using Fault = NcclDouble::Fault;
using Linker = std::function<std::shared_ptr<detail::Communicator>(const DeviceContext&)>;

std::shared_ptr<detail::DevicePool> linked(int size, const Linker& link, double timeout = 60) {
  const auto pool = detail::assemble(
      {.threads = 1, .ranks = Ranks::alone, .devices = cpus(size), .timeout = timeout});
  pool->each([&](int i) { pool->contexts()[i].peers = link(pool->contexts()[i]); });
  return pool;
}

/// The last replica has the fault.
Linker nccl_double(Fault fault = Fault::none, double timeout = 60) {
  return [=](const DeviceContext& context) {
    const bool is_last = context.hosts->rank() == context.hosts->size() - 1;
    return detail::nccl_communicator(std::make_unique<NcclDouble>(is_last ? fault : Fault::none),
                                     *context.hosts, timeout);
  };
}

std::shared_ptr<detail::Communicator> as_assembled(const DeviceContext& context) {
  return context.peers;
}

std::vector<World> worlds() {
  const Linker staged = [](const DeviceContext& context) {
    return detail::staged_communicator(context.hosts);
  };
  std::vector<World> all{{"Staged3", [=] { return linked(3, staged); }}};
  for (const int size : {1, 2, 3, 4}) {
    all.push_back({size == 1 ? "Single" : "Threads" + std::to_string(size),
                   [=] { return linked(size, as_assembled); }});
    all.push_back(
        {"NcclOnATestDouble" + std::to_string(size), [=] { return linked(size, nccl_double()); }});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(InProcess, Communicators, testing::ValuesIn(worlds()), world_name);

TEST(NcclOnATestDouble, AFailureToStartIsThrownOnEveryReplica) {
  EXPECT_REFUSED(linked(1, nccl_double(Fault::no_id)), "NCCL could not start: an injected fault");
  linked(3, [](const DeviceContext& context) {
    EXPECT_REFUSED(nccl_double(Fault::refuses_to_start)(context), "NCCL could not start");
    return context.peers;
  });
}

void sum_once(const std::shared_ptr<detail::DevicePool>& pool) {
  pool->each([&](int i) {
    pool->contexts()[i].peers->allreduce(at::zeros({3}));
    pool->contexts()[i].synchronize();
  });
}

class EndsTheJob : public testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(EndsTheJob, NcclOnATestDoubleThatFails) {
  for (const Fault fault : {Fault::call_fails, Fault::link_fails}) {
    EXPECT_DEATH(sum_once(linked(2, nccl_double(fault))),
                 "aborted. pinn: NCCL failed on replica 1: an injected fault");
  }
}

TEST_F(EndsTheJob, NcclOnATestDoubleThatHangs) {
  EXPECT_DEATH(linked(2, nccl_double(Fault::hangs_at_start, 0.2)),
               "waited 0.2 s for another to start");
  EXPECT_DEATH(sum_once(linked(2, nccl_double(Fault::hangs_in_call, 0.2))), "another in NCCL");
  EXPECT_DEATH(
      linked(1, nccl_double(Fault::none, 0.2))->contexts()[0].peers->await([] { return false; }),
      "aborted. pinn: replica 0 waited 0.2 s for NCCL");
}

void stick_second(bool first_sums) {
  const auto pool = linked(2, as_assembled, 0.5);
  pool->each([&](int i) {
    if (i == 1) std::this_thread::sleep_for(std::chrono::minutes(1));
    if (first_sums) pool->contexts()[i].peers->allreduce(at::zeros({3}));
  });
}

TEST_F(EndsTheJob, AThreadThatIsStuck) {
  EXPECT_DEATH(stick_second(true), "replica 0 waited 0.5 s for replica 1");
  EXPECT_DEATH(stick_second(false), "replica 0 waited 0.5 s for replica 1");
}

void sum_unlike_sizes() {
  const auto pool = linked(2, as_assembled);
  pool->each([&](int i) { pool->contexts()[i].peers->allreduce(at::zeros({3 + i})); });
}

TEST_F(EndsTheJob, ThreadsThatAreOutOfStep) { EXPECT_DEATH(sum_unlike_sizes(), "out of step"); }

}  // namespace
}  // namespace pinn::test
