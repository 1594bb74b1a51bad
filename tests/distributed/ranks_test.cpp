// Run under mpiexec. Each rank compares the job with a run of its own.
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include <gtest/gtest.h>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/cores.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

Runtime world() { return Runtime({.threads = 1}); }

bool is_last_rank() { return world().rank() == world().ranks() - 1; }

struct Ending {
  Tensor weights;
  Evaluation evaluation;
};

Ending fifty_steps(const Runtime& runtime, const PDE& problem, Engine engine = Engine::automatic) {
  Model model = compiled(problem, {{1, 10}, {"l2 relative error", "max absolute error"}, engine},
                         quiet_double, runtime);
  model.train({.iterations = 50, .callbacks = {Resampler{.period = 7, .boundary = true}}});
  return {weights(model), model.evaluate()};
}

void expect_identical_replicas(const Tensor& mine) {
  const Tensor first = mine.clone();
  world().communicator().broadcast(first, 0);
  EXPECT_TRUE(mine.equal(first));
}

void expect_same(const Ending& job, const Ending& single) {
  EXPECT_LT((job.weights - single.weights).abs().max().item<double>(), 1e-10);
  expect_identical_replicas(job.weights);
  for (const auto list :
       {&Evaluation::train_losses, &Evaluation::test_losses, &Evaluation::metrics}) {
    for (const int i : {0, 1}) {
      EXPECT_NEAR((job.evaluation.*list)[i], (single.evaluation.*list)[i],
                  1e-10 * (single.evaluation.*list)[i]);
    }
  }
}

TEST(Ranks, AreAsManyAsWereStarted) {
  const char* started = std::getenv("PINN_TEST_RANKS");
  ASSERT_NE(started, nullptr);
  EXPECT_EQ(std::to_string(world().ranks()), started);
}

TEST(Ranks, AgreeWithOneRankOnEverySequence) {
  for (const char* sequence : {"pseudo", "uniform", "Halton", "Hammersley", "Sobol", "LHS"}) {
    SCOPED_TRACE(sequence);
    PDEOptions options = few_points();
    options.train_distribution = sequence_named(sequence);
    const PDE problem = problem_with(poisson, options);
    expect_same(fifty_steps(world(), problem), fifty_steps(alone(), problem));
  }
}

TEST(Ranks, AgreeOnAutogradAndWithEmptyShards) {
  const PDE problem =
      problem_with(poisson, {.num_domain = 1, .num_boundary = 1, .num_test = 1, .solution = bump});
  for (const Engine engine : {Engine::taylor, Engine::autograd}) {
    expect_same(fifty_steps(world(), problem, engine), fifty_steps(alone(), problem, engine));
  }
}

TEST(Ranks, AgreeOnAResidualThatIsNotPointwise) {
  const PDE problem = problem_with([](auto& x, auto& u) { return poisson(x, u) + u.mean(); });
  expect_same(fifty_steps(world(), problem), fifty_steps(alone(), problem));
}

TEST(Ranks, WeakScalingEqualsOneRankWithMorePoints) {
  PDEOptions weak = few_points();
  PDEOptions more = few_points();
  weak.scaling = Scaling::weak;
  more.num_domain *= world().ranks();
  expect_same(fifty_steps(world(), problem_with(poisson, weak)),
              fifty_steps(alone(), problem_with(poisson, more)));
}

TEST(Ranks, TakeTheSeedOfRank0AndOnlyItReports) {
  std::ostringstream log;
  const auto seed = static_cast<std::uint64_t>(world().rank());
  Model model = compiled(problem_with(), {}, {.seed = seed, .log = &log}, world());
  EXPECT_TRUE(weights(model).equal(weights(compiled())));
  model.train({.iterations = 20});
  expect_identical_replicas(weights(model));
  EXPECT_EQ(log.str().empty(), world().rank() != 0);
}

TEST(Ranks, AllStopWhenOneAsks) {
  const auto stop = [](Step& step) {
    if (step.number() == 5 && is_last_rank()) step.stop();
  };
  EXPECT_EQ(compiled(problem_with(), {}, quiet, world())
                .train({.iterations = 99, .callbacks = {stop}})
                .iterations,
            5);
}

TEST(Ranks, AllThrowWhenOneDoes) {
  bool armed = true;
  const auto explode = [&] {
    if (armed && is_last_rank()) throw std::runtime_error("out of coffee");
  };
  const PDE problem = problem_with([&](auto& x, auto& u) {
    explode();
    return poisson(x, u);
  });
  EXPECT_REFUSED(compiled(problem, {}, quiet, world()), "out of coffee");
  armed = false;
  Model model = compiled(problem, {}, quiet, world());
  EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {[&](Step&) { armed = true; }}}),
                 "out of coffee");
  Model other = compiled(problem_with(), {}, quiet, world());
  EXPECT_REFUSED(other.train({.iterations = 9, .callbacks = {[&](Step&) { explode(); }}}),
                 "out of coffee");
}

TEST(Ranks, AllStopOnALossThatIsNotFiniteOnOne) {
  double factor = 1;
  Model model = compiled(problem_with([&](auto& x, auto& u) { return factor * poisson(x, u); }), {},
                         quiet, world());
  const auto spoil = [&](Step&) { factor = is_last_rank() ? 1e30 : 1; };
  EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {spoil}}), "\"pde\" is inf at step 1");
  EXPECT_TRUE(weights(model).equal(weights(compiled())));
}

TEST(Ranks, DifferentSettingsAreRefused) {
  if (world().ranks() == 1) GTEST_SKIP();
  const int extra = world().rank();
  EXPECT_REFUSED(Model(world(), problem_with(), FNN({2, 4 + extra, 1}, "tanh")), "ranks disagree");
  Model model = compiled(problem_with(), {}, quiet, world());
  EXPECT_REFUSED(model.compile({.lr = 1.0 + extra}), "ranks disagree");
  EXPECT_REFUSED(model.train({.iterations = extra}), "ranks disagree");
  const auto resample_alone = [](Step& step) {
    if (is_last_rank()) step.resample(Region::interior);
  };
  EXPECT_REFUSED(model.train({.iterations = 3, .callbacks = {resample_alone}}), "every rank must");
}

TEST(Ranks, AllSeeASavedFileAndAFailureToSave) {
  const std::string path = "ranks-" + std::to_string(world().ranks()) + ".h5";
  Model model = compiled(problem_with(), {}, quiet, world());
  model.train({.iterations = 2});
  model.save(path);
  EXPECT_TRUE(load(path).parameters().equal(weights(model)));
  Model fresh(world(), problem_with(), small_net(), quiet);
  fresh.restore(path);
  EXPECT_TRUE(weights(fresh).equal(weights(model)));
  EXPECT_REFUSED(model.save(path + "/inside.h5"), "cannot write");
  if (world().rank() == 0) std::filesystem::remove(path);
}

TEST(Ranks, ShareTheCoresOfTheirHost) {
  EXPECT_EQ(detail::share_of({.count = 16}, {.on_host = 3, .on_same_cores = 3}), 5);
  EXPECT_EQ(detail::share_of({.count = 4}, {.on_host = 4, .on_same_cores = 1}), 4);
  EXPECT_EQ(detail::share_of({.count = 64, .quota = 4}, {.on_host = 2, .on_same_cores = 2}), 2);
  EXPECT_EQ(world().communicator().cores(),
            std::max(1, alone().communicator().cores() / world().ranks()));
}

}  // namespace
}  // namespace pinn::test
