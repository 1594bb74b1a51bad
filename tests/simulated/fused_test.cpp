// The fused kernel on blocks of real threads, and the choice between it and the layered path.
#include <cstdlib>
#include <sstream>

#include "blocks.hpp"
#include "queue.hpp"
#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

using simulated::block_rules;

class SimulatedFused : public testing::Test {
 protected:
  void TearDown() override {
    block_rules() = {};
    unsetenv("PINN_GPU_KERNEL");
  }

  /// Returns the launches of a step outside a graph.
  static std::int64_t launches_of(Model model) {
    std::vector<std::int64_t> after;
    const auto note = [&](Step&) { after.push_back(simulated::counts().launches); };
    model.train({.iterations = 3, .callbacks = {note}});
    return after[1] - after[0];
  }

  Model model_with(const FNN& net, const PDE& problem = problem_with()) {
    Model model(gpu, problem, net, {.log = &log});
    model.compile(Adam());
    return model;
  }

  Runtime gpu{{.threads = 1, .ranks = Ranks::alone, .devices = "cuda:0"}};
  std::ostringstream log;
};

PDE viscous_burgers(std::int64_t points) {
  const GeometryXTime domain(Interval(-1, 1), TimeDomain(0, 1));
  const auto residual = [](const Tensor& x, const Tensor& u) {
    return jacobian(u, x, 0, 1) + u * jacobian(u, x, 0, 0) - 0.01 / pi * hessian(u, x);
  };
  const IC start(domain, [](const Tensor& x) { return -sin(pi * column(x, 0)); });
  return {domain,
          residual,
          {DirichletBC(domain, 0.0), start},
          {.num_domain = points, .num_boundary = 13, .num_initial = 21}};
}

TEST_F(SimulatedFused, ABurgersStepTakesFourLaunches) {
  EXPECT_EQ(launches_of(model_with({{2, 20, 20, 20, 1}, "tanh"}, viscous_burgers(2540))), 4);
}

TEST_F(SimulatedFused, GivesTheStepsOfACpuOnAnyNumberOfThreads) {
  const auto weights_on = [](const Runtime& runtime, std::int64_t points) {
    Model model(runtime, viscous_burgers(points), FNN({2, 64, 19, 7, 1}, "tanh"), quiet_double);
    model.compile(Adam());
    model.train({.iterations = 4});
    return weights(model);
  };
  // With many points a block takes several tiles, of several terms.
  for (const auto [threads, points] : {std::pair(256, 11), std::pair(7, 50), std::pair(1, 7001)}) {
    block_rules().threads = threads;
    const std::int64_t before = simulated::counts().blocks;
    EXPECT_LT(relative_distance(weights_on(gpu, points), weights_on(alone(), points)), 1e-10);
    EXPECT_GT(simulated::counts().blocks - before, 4 * 40) << "the fused kernel did not run";
  }
}

TEST_F(SimulatedFused, IsNotTakenIfItDisagrees) {
  block_rules() = {.threads = 32, .has_barriers = false};
  Model model = model_with(small_net());
  block_rules() = {};
  EXPECT_GT(launches_of(std::move(model)), 20);
  EXPECT_NE(log.str().find("fused kernel is not used, as it differs"), std::string::npos);
}

TEST_F(SimulatedFused, IsNotTakenIfItIsSlowerUnlessItIsAskedFor) {
  block_rules().seconds = 1;
  EXPECT_GT(launches_of(model_with(small_net())), 20);
  setenv("PINN_GPU_KERNEL", "fused", 1);
  EXPECT_EQ(launches_of(model_with(small_net())), 4);
  EXPECT_EQ(log.str().find("not used"), std::string::npos);
}

TEST_F(SimulatedFused, FollowsItsSetting) {
  setenv("PINN_GPU_KERNEL", "layered", 1);
  EXPECT_GT(launches_of(model_with(small_net())), 20);
  setenv("PINN_GPU_KERNEL", "fused", 1);
  EXPECT_GT(launches_of(model_with({{2, 65, 1}, "tanh"})), 10);
  EXPECT_NE(log.str().find("a layer that the fused kernel does not cover"), std::string::npos);
  setenv("PINN_GPU_KERNEL", "fastest", 1);
  EXPECT_REFUSED(model_with(small_net()), "unknown PINN_GPU_KERNEL \"fastest\"");
}

TEST_F(SimulatedFused, GivesWayWhenAResidualOutgrowsSharedMemory) {
  const auto weights_on = [](const Runtime& runtime) {
    bool is_of_order_four = false;
    const auto residual = [&](const Tensor& x, const Tensor& u) {
      return is_of_order_four ? laplacian(laplacian(u, x), x) : poisson(x, u);
    };
    Model model(runtime, problem_with(residual), FNN({2, 64, 64, 64, 64, 64, 64, 1}, "tanh"),
                quiet_double);
    model.compile(Adam());
    const auto change = [&](const Step& step) { is_of_order_four = step.number() >= 4; };
    model.train({.iterations = 8, .callbacks = {change}});
    return weights(model);
  };
  EXPECT_LT(relative_distance(weights_on(gpu), weights_on(alone())), 1e-9);
}

}  // namespace
}  // namespace pinn::test
