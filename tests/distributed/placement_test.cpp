// What is chosen on machines that these tests only pretend to be.
#include <gtest/gtest.h>

#include <pinn/distributed/detail/cores.hpp>
#include <pinn/distributed/detail/placement.hpp>

#include "support/errors.hpp"

namespace pinn::test {
namespace {

using detail::choose_link, detail::Link, detail::Situation;

std::string chosen(const RuntimeOptions& options, const Situation& situation) {
  const detail::Placement placement = detail::place(options, situation);
  std::string text(name_of(placement.strategy));
  for (const detail::DeviceId device : placement.devices) text += ' ' + device.text();
  return text;
}

TEST(Placement, AutoUsesEveryDeviceThereIs) {
  EXPECT_EQ(chosen({}, {}), "one-device cpu:0");
  EXPECT_EQ(chosen({}, {.gpus = 1}), "one-device cuda:0");
  EXPECT_EQ(chosen({}, {.gpus = 3}), "mirrored cuda:0 cuda:1 cuda:2");
  EXPECT_EQ(chosen({}, {.ranks = 1, .gpus = 2}), "mirrored cuda:0 cuda:1");
  EXPECT_EQ(chosen({}, {.ranks = 4, .local_rank = 3}), "multi-worker cpu:0");
}

TEST(Placement, TheLocalRankPicksTheDevice) {
  EXPECT_EQ(chosen({}, {.ranks = 16, .local_rank = 5, .gpus = 8}), "multi-worker cuda:5");
  EXPECT_EQ(chosen({}, {.ranks = 16, .local_rank = 5, .gpus = 1}), "multi-worker cuda:0");
  EXPECT_EQ(chosen({.devices = "cuda:6,cuda:2"}, {.ranks = 2, .local_rank = 1, .gpus = 8}),
            "multi-worker cuda:2");
  EXPECT_EQ(chosen({}, {.local_rank = 2, .gpus = 4, .in_sweep = true}), "one-device cuda:2");
}

TEST(Placement, AKindAListOrACountLimitsTheDevices) {
  EXPECT_EQ(chosen({.devices = "cpu"}, {.gpus = 8}), "one-device cpu:0");
  EXPECT_EQ(chosen({.devices = "2"}, {.gpus = 8}), "mirrored cuda:0 cuda:1");
  EXPECT_EQ(chosen({.devices = "2"}, {}), "mirrored cpu:0 cpu:1");
  EXPECT_EQ(chosen({.devices = " CUDA:3, cuda:1"}, {.gpus = 8}), "mirrored cuda:3 cuda:1");
  EXPECT_EQ(chosen({.strategy = Strategy::one_device}, {.gpus = 8}), "one-device cuda:0");
}

TEST(Placement, ACardThatIsNotUsedIsExplainedOnce) {
  const auto reason = [](const char* devices, int ranks, int gpus) {
    const Situation found{.ranks = ranks, .gpus = gpus, .why_no_gpu = "no CUDA", .has_card = true};
    return detail::place({.devices = devices}, found).reason;
  };
  EXPECT_EQ(reason("", 0, 0), "one rank, and no GPU: no CUDA");
  EXPECT_EQ(reason("", 2, 0), "2 ranks were launched, and no GPU: no CUDA");
  EXPECT_EQ(reason("cpu", 0, 1), "the devices are set to cpu");
  EXPECT_EQ(reason("cpu", 2, 1), "2 ranks were launched, and the devices are set to cpu");
  EXPECT_EQ(reason("", 2, 1), "2 ranks were launched");
}

TEST(Placement, WhatIsAbsentIsAnError) {
  EXPECT_REFUSED(chosen({.devices = "cuda"}, {.why_no_gpu = "no driver"}),
                 "there is none: no driver");
  EXPECT_REFUSED(chosen({.devices = "cuda:2"}, {.gpus = 2}), "sees only 2 GPUs");
  EXPECT_REFUSED(chosen({.devices = "3"}, {.gpus = 2}), "sees only 2 GPUs");
  EXPECT_REFUSED(chosen({.devices = "2000000000"}, {}), "at most 256");
  EXPECT_REFUSED(chosen({.strategy = Strategy::multi_worker}, {}), "start with mpirun");
  EXPECT_REFUSED(chosen({.backend = Backend::mpi}, {}), "start with mpirun");
  EXPECT_REFUSED(chosen({.strategy = Strategy::mirrored}, {.ranks = 2}), "2 ranks were launched");
}

TEST(Placement, ABadNameListsTheGoodOnes) {
  EXPECT_REFUSED(strategy_named("horovod"), R"("auto", "one-device", "mirrored", "multi-worker")");
  EXPECT_REFUSED(backend_named("gloo"), R"("auto", "nccl", "mpi")");
  for (const char* devices : {"tpu", "0", "-1", "cuda:", "cuda:-1", "cpu:0,", "0,1", "cuda:0x"}) {
    EXPECT_REFUSED(chosen({.devices = devices}, {.gpus = 2}), "unknown device");
  }
  EXPECT_REFUSED(chosen({.devices = "cpu:1,cpu:1"}, {}), "listed twice");
  EXPECT_REFUSED(chosen({.devices = "cpu:0,cuda:0"}, {.gpus = 1}), "mix CPUs and GPUs");
}

TEST(Placement, NcclNeedsAGpuForEachReplica) {
  constexpr Strategy ranks = Strategy::multi_worker;
  EXPECT_EQ(choose_link(Backend::automatic, ranks, {"a", "b"}), Link::nccl);
  EXPECT_EQ(choose_link(Backend::automatic, Strategy::mirrored, {"a", "b"}), Link::nccl);
  EXPECT_EQ(choose_link(Backend::automatic, Strategy::one_device, {"a"}), Link::none);
  EXPECT_EQ(choose_link(Backend::automatic, ranks, {"a", "b", "a"}), Link::staged_mpi);
  EXPECT_EQ(choose_link(Backend::mpi, ranks, {"a", "b"}), Link::staged_mpi);
  EXPECT_EQ(choose_link(Backend::automatic, ranks, {"", ""}), Link::mpi);
  EXPECT_REFUSED(choose_link(Backend::nccl, ranks, {"a", "a"}), "some share one");
  EXPECT_REFUSED(choose_link(Backend::nccl, ranks, {"", ""}), "needs GPUs");
  EXPECT_REFUSED(choose_link(Backend::automatic, ranks, {"a", ""}), "some have none");
  EXPECT_REFUSED(choose_link(Backend::mpi, Strategy::mirrored, {"a", "b"}), "not for mirrored");
}

TEST(Placement, RanksShareTheCoresOfTheirHost) {
  EXPECT_EQ(detail::share_of({.count = 18}, {.on_host = 3, .on_same_cores = 3}), 6);
  EXPECT_EQ(detail::share_of({.count = 4}, {.on_host = 4, .on_same_cores = 1}), 4);
  EXPECT_EQ(detail::share_of({.count = 64, .quota = 4}, {.on_host = 2, .on_same_cores = 2}), 2);
}

}  // namespace
}  // namespace pinn::test
