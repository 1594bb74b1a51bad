// What a step asks of a GPU, as the simulation counts it, and what users' code may do there.
#include <cstdlib>
#include <iostream>
#include <vector>

#include <ATen/ops/tensor.h>
#include <c10/util/ScopeExit.h>

#include "distributed/job.hpp"
#include "memory.hpp"
#include "queue.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using simulated::Counts, simulated::counts;

Runtime on_gpu(const char* device = "cuda:0") {
  return Runtime({.threads = 1, .ranks = Ranks::alone, .devices = device});
}

TEST(Simulated, APlainStepIsOneGraphWithNoWaitAndNoCopy) {
  std::vector<Counts> after;
  const auto note = [&](Step&) { after.push_back(counts()); };
  compiled(problem_with(), {}, quiet, on_gpu()).train({.iterations = 20, .callbacks = {note}});
  for (const auto none :
       {&Counts::waits, &Counts::copies_to_host, &Counts::copies_from_host, &Counts::captures}) {
    EXPECT_EQ(after[18].*none, after[8].*none);
  }
  EXPECT_EQ(after[18].replays - after[8].replays, 10);
  EXPECT_EQ(after[18].launches, after[8].launches);
}

/// Returns how much `what` grows in each of some steps, after the `first` ones.
std::int64_t per_step(Model& model, std::int64_t Counts::* what, std::int64_t first,
                      std::int64_t steps) {
  std::vector<Counts> after;
  model.train(
      {.iterations = first + steps, .callbacks = {[&](Step&) { after.push_back(counts()); }}});
  return (after.back().*what - after[first - 1].*what) / steps;
}

TEST(Simulated, AStepOn256SubdomainsTakesUnder100LaunchesAndThenIsOneGraph) {
  const auto model_on = [](const Runtime& runtime) {
    const Decomposed net(FNN({2, 16, 16, 1}, "tanh"), Partition::grid(square(), {16, 16}, 0.5));
    Model model(runtime, problem_with(poisson, {.num_domain = 2000, .num_boundary = 200}), net,
                quiet_double);
    model.compile(Adam());
    return model;
  };
  Model model = model_on(on_gpu());
  const std::int64_t launches = per_step(model, &Counts::launches, 1, 1);
  std::cout << "launches of a step outside a graph: " << launches << '\n';
  EXPECT_LT(launches, 100);
  EXPECT_EQ(per_step(model, &Counts::replays, 1, 2), 1);
  EXPECT_EQ(per_step(model, &Counts::bytes_copied, 1, 2), 0);
  Model reference = model_on(alone());
  reference.train({.iterations = model.step()});
  EXPECT_LT(relative_distance(weights(model), weights(reference)), 1e-10);
}

TEST(Simulated, APeriodicConditionKeepsTheGraph) {
  const PDE problem(square(), poisson, {PeriodicBC(square(), {.derivative = 1})}, few_points());
  Model model = compiled(problem, {}, quiet, on_gpu());
  const Counts before = counts();
  model.train({.iterations = 30, .display_every = 7});
  EXPECT_EQ(counts().captures - before.captures, 1);
  EXPECT_EQ(counts().replays - before.replays, 28);
}

TEST(Simulated, GaussNewtonCopiesNoJacobian) {
  const FNN one({2, 12, 12, 1}, "tanh");
  for (const FNN& net : {one, FNN(Decomposed(one, Partition::grid(square(), {2, 1}, 0.5)))}) {
    const auto bytes_with = [&](std::int64_t points) {
      Model model(on_gpu(), problem_with(poisson, {.num_domain = points, .num_boundary = 40}), net,
                  quiet_double);
      model.compile(GaussNewton{.damping = 1e-2, .adaptive = false, .corrections = 0});
      return per_step(model, &Counts::bytes_copied, 1, 1);
    };
    // A row of the Jacobian has 205 numbers for a network, and its factors 204. Subdomains need
    // their points on the host, and the numbers of those points on the device.
    const std::int64_t numbers_for_a_point = (bytes_with(1400) - bytes_with(400)) / 1000 / 8;
    EXPECT_LE(numbers_for_a_point, net.decomposition() == nullptr ? 0 : 100);
    std::cout << "numbers copied for a point: " << numbers_for_a_point << '\n';
  }
}

TEST(Simulated, LoggingAttentionAndAChangingNumberKeepTheGraph) {
  std::vector<std::int64_t> bytes;
  const auto weights_after = [&](std::int64_t steps, const Runtime& runtime) {
    double factor = 0;
    const PDE problem = problem_with([&](auto& x, auto& u) { return poisson(x, u) + factor * u; });
    Model model = compiled(problem, {.attention = Attention()}, quiet_double, runtime);
    const auto change = [&](const Step& step) {
      factor = static_cast<double>(step.number()) / 1000;
      if (step.number() % 500 == 0) bytes.push_back(simulated::usage_of(0).bytes);
    };
    model.train({.iterations = steps, .display_every = 25, .callbacks = {change}});
    return weights(model);
  };
  const Counts before = counts();
  static_cast<void>(weights_after(2000, on_gpu()));
  EXPECT_LE(counts().captures - before.captures, 3);
  EXPECT_GT(counts().replays - before.replays, 1990);
  EXPECT_EQ(bytes, std::vector(4, bytes.front()));
  EXPECT_LT(relative_distance(weights_after(60, on_gpu()), weights_after(60, alone())), 1e-10);
}

TEST(Simulated, NewLossWeightsKeepTheGraph) {
  const auto ending = [](const Runtime& runtime) {
    Model model =
        compiled(problem_with(), {.balancing = Balancing{.period = 5}}, quiet_double, runtime);
    model.train({.iterations = 60, .display_every = 7});
    return weights(model);
  };
  const Counts before = counts();
  EXPECT_LT(relative_distance(ending(on_gpu()), ending(alone())), 1e-10);
  EXPECT_EQ(counts().captures - before.captures, 1);
}

TEST(Simulated, AProfileRunsOnTheSecondGpu) {
  Model model = compiled(problem_with(), {}, quiet_double, on_gpu("cuda:1"));
  Model reference = compiled(problem_with(), {}, quiet_double);
  for (Model* one : {&model, &reference}) one->train({.iterations = 5, .profile = true});
  EXPECT_LT(relative_distance(weights(model), weights(reference)), 1e-10);
}

TEST(Simulated, AKernelThatCannotStartIsAnError) {
  setenv("PINN_SIMULATED_NO_KERNELS", "1", 1);
  const auto mend = c10::make_scope_exit([] { unsetenv("PINN_SIMULATED_NO_KERNELS"); });
  EXPECT_REFUSED(compiled(problem_with(), {}, quiet, on_gpu()), "a CUDA kernel did not start");
}

TEST(Simulated, AResidualsTensorMayBeOnEitherDevice) {
  const auto ending = [](const Runtime& runtime, const char* home, Engine engine) {
    const Tensor slopes = at::tensor({1.0, 2.0}, at::kDouble).view({2, 1}).to(at::Device(home));
    const auto sloped = [&](auto& x, auto& u) { return poisson(x, u) + x.mm(slopes); };
    Model model = compiled(problem_with(sloped), {.engine = engine}, quiet_double, runtime);
    model.train({.iterations = 5});
    const Tensor x = at::tensor({0.25, 0.5}, at::kDouble).view({1, 2});
    const Tensor residual = predict(runtime, model.network(), x, as_operator(sloped));
    return at::cat({weights(model), residual.view(-1)});
  };
  const Tensor expected = ending(alone(), "cpu", Engine::taylor);
  for (const char* home : {"cpu", "cuda:0", "cuda:1"}) {
    for (const Engine engine : {Engine::taylor, Engine::autograd}) {
      EXPECT_LT(relative_distance(ending(on_gpu(), home, engine), expected), 1e-10) << home;
    }
  }
}

}  // namespace
}  // namespace pinn::test
