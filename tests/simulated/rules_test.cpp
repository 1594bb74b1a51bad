// The simulation catches what a GPU would punish. Without this, its passes would say nothing.
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <gtest/gtest.h>

#include "memory.hpp"
#include "queue.hpp"
#include "support/errors.hpp"

namespace simulated {
namespace {

using at::Tensor;

Tensor ones_on(const char* device) { return at::ones({4}, at::Device(device)); }

TEST(SimulatedDeathTest, TheHostCannotReadADevice) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor ones = ones_on("cuda:0");
  const volatile float* first = ones.const_data_ptr<float>();
  EXPECT_DEATH(static_cast<void>(+*first), "");
  const KernelAccess access(0);
  EXPECT_EQ(+*first, 1);
}

TEST(Simulated, TensorsOfTwoDevicesDoNotMix) {
  EXPECT_REFUSED(ones_on("cuda:0") + ones_on("cpu"), "on the same device");
  EXPECT_REFUSED(ones_on("cuda:0") + ones_on("cuda:1"), "on the same device");
  EXPECT_EQ((ones_on("cuda:1") + ones_on("cpu")[0]).sum().item<float>(), 8);
}

TEST(Simulated, FreedMemoryHoldsNoNumber) {
  const Tensor dangling = behind(ones_on("cuda:0"));
  EXPECT_TRUE(dangling.isnan().all().item<bool>());
}

TEST(Simulated, ACopyIsThereOnlyAfterAWait) {
  const Tensor on_host = at::empty({4}).copy_(ones_on("cuda:0"), /*non_blocking=*/true);
  const auto is_done = mark(0);
  EXPECT_FALSE(is_done());
  EXPECT_TRUE(on_host.isnan().all().item<bool>());
  EXPECT_TRUE(is_done());
  EXPECT_TRUE(on_host.equal(ones_on("cpu")));
}

TEST(Simulated, PinnedMemoryMustStayAsItIsUntilItIsCopied) {
  const Tensor pinned = ones_on("cpu").pin_memory();
  const Tensor on_device = ones_on("cuda:0").copy_(pinned, /*non_blocking=*/true);
  pinned.zero_();
  EXPECT_REFUSED(on_device.cpu(), "pinned memory has changed");
}

TEST(Simulated, OnlyAnEventWaitsForACollective) {
  note_collective(0);
  EXPECT_REFUSED(ones_on("cuda:0").cpu(), "with no timeout");
  for (const auto is_done = mark(0); !is_done();) continue;
  EXPECT_TRUE(ones_on("cuda:0").cpu().equal(ones_on("cpu")));
}

TEST(Simulated, AGraphRunsOnlyWhenReplayedAndKeepsItsPool) {
  const Tensor values = ones_on("cuda:0");
  const std::int64_t before = usage_of(0).bytes;
  Work graph = capture([&] { values.add_(values.mul(2)); });
  EXPECT_EQ(values[0].item<float>(), 1);
  graph();
  graph();
  EXPECT_EQ(values[0].item<float>(), 9);
  EXPECT_GT(usage_of(0).bytes, before);
  graph = nullptr;
  EXPECT_EQ(usage_of(0).bytes, before);
  EXPECT_REFUSED(capture([&] { static_cast<void>(values.cpu()); }), "when stream is capturing");
}

}  // namespace
}  // namespace simulated
