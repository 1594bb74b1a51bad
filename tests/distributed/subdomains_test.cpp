// Points and networks that are dealt out by region, and weights that need all replicas' points.
#include <stdexcept>

#include "distributed/job.hpp"
#include "support/errors.hpp"
#include "support/rich_problem.hpp"

namespace pinn::test {
namespace {

FNN tiny_net() { return {{2, 5, 1}, "tanh"}; }

FNN overlapping() {
  return Decomposed(tiny_net(), Partition::grid(square(), {4, 3}, 0.7),
                    {Partition::grid(square(), {1, 1})});
}

/// Returns a network of three subdomains, which is fewer than some jobs have ranks.
FNN abutting() {
  return Decomposed({tiny_net(), small_net(), FNN({2, 4, 1}, "sin")},
                    Partition::bisection(square(), 3));
}

Tensor reacting(const Tensor& x, const Tensor& u) {
  return poisson(x, u) / 20 + (rate()() - 1) * u;
}

PDE with_a_variable(Sharding sharding = Sharding::by_index) {
  return problem_with(reacting, {.num_domain = 90,
                                 .num_boundary = 24,
                                 .num_test = 25,
                                 .solution = bump,
                                 .sharding = sharding,
                                 .interfaces = {.num_points = 5}});
}

Model model_of(const Runtime& runtime, const FNN& net, const Optimizer& optimizer,
               CompileOptions options = {}, const PDE& problem = with_a_variable()) {
  Model model(runtime, problem, net, quiet_double);
  options.variables = {rate()};
  options.metrics = {"l2 relative error"};
  model.compile(optimizer, options);
  return model;
}

/// The weights, the variable, and the last evaluation's figures.
Tensor after(std::int64_t steps, Model model) {
  model.train({.iterations = steps,
               .callbacks = {Resampler{.period = 7, .boundary = true}},
               .refinement = {.method = Adaptive::rad, .period = 9}});
  const Evaluation last = model.evaluate();
  const Tensor all = weights(model);
  std::vector parts{all};
  for (const double figure : {model.value(rate()), last.train_loss(), last.metrics[0]}) {
    parts.push_back(all.new_full({1}, figure));
  }
  return at::cat(parts);
}

double distance(const Tensor& a, const Tensor& b) { return (a - b).abs().max().item<double>(); }

class Subdomains : public testing::Test {
 protected:
  template <class... Arguments>
  [[nodiscard]] double drift(std::int64_t steps, const Arguments&... arguments) const {
    const Tensor found = after(steps, model_of(job, arguments...));
    return distance(found, after(steps, model_of(alone(), arguments...)));
  }

  Runtime job = world();
  Adam adam{.lr = 1e-2};
};

TEST_F(Subdomains, AreScaledAndJudgedAsOnOneRank) {
  for (const FNN& net : {overlapping(), abutting()}) {
    const auto ending_on = [&](const Runtime& runtime) {
      Model model = model_of(runtime, net, adam);
      const Report report = solve(model, {.time_limit = 600, .stages = {{adam, 3}}}).report;
      return std::pair(weights(model), report.terms.front().relative);
    };
    const auto [found, residual] = ending_on(job);
    const auto [expected, expected_residual] = ending_on(alone());
    EXPECT_LT(distance(found, expected), 1e-4);
    EXPECT_NEAR(residual, expected_residual, 1e-4 * expected_residual);
  }
}

TEST_F(Subdomains, AgreeWithOneRankAfterFiftyStepsOfAdam) {
  EXPECT_LT(drift(50, overlapping(), adam), 1e-10);
  EXPECT_LT(drift(50, abutting(), adam), 1e-10);
}

TEST_F(Subdomains, TakeTheFirstStepsOfOneRankWithTheOtherOptimisers) {
  for (const FNN& net : {overlapping(), abutting()}) {
    EXPECT_LT(drift(10, net, LBFGS()), 1e-8);
    EXPECT_LT(drift(10, net, GaussNewton{.damping = 1, .adaptive = false, .corrections = 1}), 1e-8);
  }
}

TEST_F(Subdomains, TakeEveryKindOfCondition) {
  const auto train = [](const Runtime& runtime) {
    const PDE rich = rich_problem();
    std::vector<Condition> conditions = rich.conditions();
    conditions.erase(conditions.begin() + 6);  // which is in batches
    const Decomposed net(FNN({3, 4, 2}, "tanh"), Partition::bisection(rich.geometry(), 5, 0.5));
    Model model(runtime, PDE(rich.geometry(), rich.residual(), conditions, rich.options()), net,
                quiet_double);
    model.compile({.lr = 1e-2}, {.variables = {rate(), level()}});
    model.train(rich_run(8));
    return unknowns(model);
  };
  const Tensor found = train(job);
  EXPECT_LT(distance(found, train(alone())), 1e-10);
}

TEST_F(Subdomains, ResumeOnAnotherNumberOfRanks) {
  const SharedFolder folder(job);
  for (const Optimizer& optimizer : std::vector<Optimizer>{adam, LBFGS()}) {
    Model unbroken = model_of(job, overlapping(), optimizer);
    unbroken.train({.iterations = 5});
    unbroken.save_checkpoint(folder / "five.h5");
    detail::barrier(job.communicator());
    Model single = model_of(alone(), overlapping(), optimizer);
    single.resume(folder / "five.h5");
    Model again = model_of(job, overlapping(), optimizer);
    again.resume(folder / "five.h5");
    const Tensor expected = after(5, std::move(unbroken));
    EXPECT_LT(distance(after(5, std::move(single)), expected), 1e-10);
    EXPECT_EQ(distance(after(5, std::move(again)), expected), 0);
  }
}

TEST_F(Subdomains, AnErrorOnOneRankReachesAll) {
  bool is_spoilt = false;
  const auto residual = [&](const Tensor& x, const Tensor& u) {
    if (is_spoilt) throw std::runtime_error("spoilt");
    return poisson(x, u) + rate()();
  };
  Model model = model_of(job, overlapping(), adam, {}, problem_with(residual));
  const auto spoil = [&](Step& step) { is_spoilt = step.number() >= 2 && is_last_rank(job); };
  EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {spoil}}), "spoilt");
}

TEST_F(Subdomains, OneNetworkHasTheSameAnswerOnShardsOfSpace) {
  const Tensor found =
      after(50, model_of(job, tiny_net(), adam, {}, with_a_variable(Sharding::by_space)));
  EXPECT_LT(distance(found, after(50, model_of(alone(), tiny_net(), adam))), 1e-10);
}

TEST_F(Subdomains, AdaptiveWeightsAgreeWithOneRank) {
  const GeometryXTime rod(Interval(0, 1), TimeDomain(0, 1));
  const PDE in_time(rod, reacting, {DirichletBC(rod, 0.0), IC(rod, 1.0)},
                    {.num_domain = 60, .num_boundary = 10, .num_initial = 9, .solution = bump});
  const FNN gated({2, 5, 5, 1}, "tanh",
                  {.wiring = Wiring::modified, .factorization = Factorization()});
  for (const Balance by : {Balance::gradient_norm, Balance::ntk}) {
    const CompileOptions options{.balancing = Balancing{by, 4},
                                 .attention = Attention{.period = 3},
                                 .causality = Causality{.slices = 4, .period = 2}};
    EXPECT_LT(drift(20, gated, adam, options, in_time), 1e-10);
    EXPECT_LT(drift(20, abutting(), adam, options, in_time), 1e-10);
  }
}

}  // namespace
}  // namespace pinn::test
