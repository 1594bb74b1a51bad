// Training as a job. Each rank compares the job with a run of its own on one CPU.
#include <sstream>
#include <stdexcept>
#include <thread>

#include "distributed/communicator_suite.hpp"
#include "distributed/job.hpp"
#include "support/errors.hpp"
#include "support/rich_problem.hpp"

namespace pinn::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Job, Communicators, testing::Values(World{"AsLaunched", new_pool}),
                         world_name);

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

class Job : public testing::Test {
 protected:
  void expect_identical_replicas(const Tensor& mine) const {
    EXPECT_TRUE(mine.equal(detail::from_rank_0(job.communicator(), mine)));
  }

  void expect_same(const Ending& found, const Ending& single) const {
    EXPECT_LT((found.weights - single.weights).abs().max().item<double>(), 1e-10);
    expect_identical_replicas(found.weights);
    for (const auto list :
         {&Evaluation::train_losses, &Evaluation::test_losses, &Evaluation::metrics}) {
      for (const int i : {0, 1}) {
        EXPECT_NEAR((found.evaluation.*list)[i], (single.evaluation.*list)[i],
                    1e-10 * (single.evaluation.*list)[i]);
      }
    }
  }

  void expect_same_as_alone(const PDE& problem, Engine engine = Engine::automatic) const {
    expect_same(fifty_steps(job, problem, engine), fifty_steps(alone(), problem, engine));
  }

  /// Under the mirrored strategy, any thread but the test's own counts as the last replica.
  [[nodiscard]] bool on_last_replica() const {
    return job.devices().size() > 1 ? std::this_thread::get_id() != own_thread : is_last_rank(job);
  }

  Runtime job = world();
  std::thread::id own_thread = std::this_thread::get_id();
};

TEST_F(Job, HasAsManyReplicasAsWereStarted) {
  const char* started = std::getenv("PINN_TEST_REPLICAS");
  ASSERT_NE(started, nullptr);
  EXPECT_EQ(std::to_string(job.replicas()), started);
}

TEST_F(Job, EveryOptimiserTakesTheFirstStepsOfOneRank) {
  const GaussNewton fixed{.damping = 100, .adaptive = false, .corrections = 1};
  const GaussNewton without_matrix{
      .damping = 100, .adaptive = false, .corrections = 1, .memory_limit = 0};
  const FNN narrow({2, 4, 4, 1}, "tanh");
  const FNN wide({2, 120, 120, 1}, "tanh");
  const std::vector<std::pair<Optimizer, FNN>> cases{{LBFGS(), small_net()},
                                                     {SSBroyden(), small_net()},
                                                     {SSBroyden{.bfgs = true}, small_net()},
                                                     {SOAP{.decay = {}}, small_net()},
                                                     {fixed, narrow},
                                                     {fixed, small_net()},
                                                     {fixed, wide},
                                                     {without_matrix, small_net()},
                                                     {GaussNewton(), small_net()}};
  for (int number = 0; const auto& one : cases) {
    SCOPED_TRACE(number++);
    const auto ten_steps = [&](const Runtime& runtime) {
      Model model(runtime, problem_with(), one.second, quiet_double);
      model.compile(one.first);
      EXPECT_EQ(model.train({.iterations = 10, .callbacks = {Resampler{4}}}).iterations, 10);
      return weights(model);
    };
    const Tensor found = ten_steps(job);
    EXPECT_LT((found - ten_steps(alone())).abs().max().item<double>(), 1e-8);
    expect_identical_replicas(found);
  }
}

TEST_F(Job, SolveReachesItsToleranceOnEveryRank) {
  Model model = compiled(problem_with(poisson, {.num_domain = 150, .num_boundary = 60}), {},
                         quiet_double, job);
  const SolveResult result = solve(model, {.tolerance = 3e-3, .time_limit = 200});
  EXPECT_EQ(result.stop, Stop::tolerance);
  EXPECT_NEAR(model.predict(Points{{0.5, 0.5}}).item<double>(), 1, 3e-3);
  expect_identical_replicas(weights(model));
}

TEST_F(Job, GaussNewtonTruncatesAsOneRankDoes) {
  const auto six_steps = [](const Runtime& runtime) {
    Model model(runtime, problem_with(poisson, {.num_domain = 700, .num_boundary = 80}),
                FNN({2, 24, 24, 1}, "tanh"), quiet_double);
    model.compile(GaussNewton());
    model.train({.iterations = 6});
    return weights(model);
  };
  const Tensor found = six_steps(job);
  expect_identical_replicas(found);
  // A GPU solves the whole equations.
  if (job.pool().contexts().front().device.is_cuda()) return;
  EXPECT_LT(relative_distance(found, six_steps(alone())), 1e-8);
}

TEST_F(Job, SolveFindsTheScalesAndTheErrorOfOneRank) {
  const Interval wire(0, 2e-3);
  const auto heat = [](const Tensor& x, const Tensor& u) { return laplacian(u, x) + u * u * 100; };
  const auto ending_on = [&](const Runtime& runtime) {
    Model model(runtime, PDE(wire, heat, {DirichletBC(wire, 300.0)}), 1, quiet);
    const Report report = solve(model, {.time_limit = 600, .stages = {{GaussNewton(), 6}}}).report;
    return std::pair(model.predict(Points{{1e-3}}).item<double>() - 300, report.error);
  };
  const auto [rise, error] = ending_on(job);
  const auto [rise_alone, error_alone] = ending_on(alone());
  EXPECT_NEAR(rise, rise_alone, 1e-6 * rise_alone);
  EXPECT_NEAR(error, error_alone, 1e-2 * error_alone);
}

TEST_F(Job, AgreesWithOneRankOnEverySequence) {
  for (const char* sequence : {"pseudo", "uniform", "Halton", "Hammersley", "Sobol", "LHS"}) {
    SCOPED_TRACE(sequence);
    PDEOptions options = few_points();
    options.train_distribution = sequence_named(sequence);
    expect_same_as_alone(problem_with(poisson, options));
  }
}

TEST_F(Job, AgreesOnEveryConditionWithVariablesAndRefinement) {
  for (const Adaptive method : {Adaptive::rar, Adaptive::rad, Adaptive::rar_d}) {
    Model model = rich_model(job, Engine::taylor, rich_problem(method == Adaptive::rad));
    Model single = rich_model(alone());
    model.train(rich_run(16, method));
    single.train(rich_run(16, method));
    EXPECT_LT((unknowns(model) - unknowns(single)).abs().max().item<double>(), 1e-10);
    expect_identical_replicas(unknowns(model));
    const DomainIntegral heat(plate(), [](auto& x, auto& u) { return laplacian(u, x); },
                              {.at = {1}});
    EXPECT_NEAR(integrate(job, model.network(), heat)[0],
                integrate(alone(), single.network(), heat)[0], 1e-10);
  }
}

TEST_F(Job, AgreesOnAutogradAndWithEmptyShards) {
  const PDE problem =
      problem_with(poisson, {.num_domain = 1, .num_boundary = 1, .num_test = 1, .solution = bump});
  for (const Engine engine : {Engine::taylor, Engine::autograd}) {
    expect_same_as_alone(problem, engine);
  }
}

TEST_F(Job, AgreesOnAResidualThatIsNotPointwise) {
  expect_same_as_alone(problem_with([](auto& x, auto& u) { return poisson(x, u) + u.mean(); }));
}

TEST_F(Job, AgreesOnMiniBatchesAndShardedConditions) {
  for (const bool sharded : {false, true}) {
    for (const std::int64_t batch : {0, 2, 19, 23}) {
      SCOPED_TRACE(batch);
      PDEOptions options = few_points();
      options.batch_size = batch;
      options.shard_conditions = sharded;
      expect_same_as_alone(problem_with(poisson, options));
      expect_same_as_alone({square(), poisson, {observed_bump(37, batch)}, options});
    }
  }
}

TEST_F(Job, FollowsAValueThatChangesOnceTheStepHasSettled) {
  const auto ending = [](const Runtime& runtime) {
    double factor = 1;
    const PDE problem = problem_with([&](auto& x, auto& u) { return poisson(x, u) + factor * u; });
    Model model = compiled(problem, {}, quiet_double, runtime);
    const auto change = [&](const Step& step) { factor += step.number() % 8 == 0 ? 1 : 0; };
    model.train({.iterations = 30, .callbacks = {change}});
    return weights(model);
  };
  EXPECT_LT(relative_distance(ending(job), ending(alone())), 1e-10);
}

TEST_F(Job, WeakScalingEqualsOneRankWithMorePoints) {
  PDEOptions weak = few_points();
  PDEOptions more = few_points();
  weak.scaling = Scaling::weak;
  more.num_domain *= job.replicas();
  expect_same(fifty_steps(job, problem_with(poisson, weak)),
              fifty_steps(alone(), problem_with(poisson, more)));
}

TEST_F(Job, TakesTheSeedOfRank0AndOnlyItReports) {
  std::ostringstream log;
  const auto seed = static_cast<std::uint64_t>(job.rank());
  Model model = compiled(problem_with(), {}, {.seed = seed, .log = &log}, job);
  EXPECT_TRUE(weights(model).equal(weights(compiled())));
  model.train({.iterations = 20});
  expect_identical_replicas(weights(model));
  EXPECT_EQ(std::ranges::count(log.str(), '\n'), job.rank() == 0 ? 3 : 0);
}

TEST_F(Job, CallsBackOnceAStepOnTheCallersThread) {
  Model model = compiled(problem_with(), {}, quiet_double, job);
  std::vector<double> losses{model.evaluate().train_losses[0]};
  const auto look = [&](const Step& step) {
    EXPECT_EQ(std::this_thread::get_id(), own_thread);
    EXPECT_NEAR(step.losses()[0], losses.back(), 1e-10);
    losses.push_back(model.evaluate().train_losses[0]);
  };
  model.train({.iterations = 6, .callbacks = {look}});
  EXPECT_EQ(losses.size(), 7);
}

TEST_F(Job, StopsWhenOneRankAsks) {
  const auto stop = [&](Step& step) {
    if (step.number() == 5 && is_last_rank(job)) step.stop();
  };
  Model model = compiled(problem_with(), {}, quiet_double, job);
  EXPECT_EQ(model.train({.iterations = 99, .callbacks = {stop}}).iterations, 5);
  Model reference = compiled(problem_with(), {}, quiet_double);
  reference.train({.iterations = 5});
  EXPECT_LT(relative_distance(weights(model), weights(reference)), 1e-10);
}

TEST_F(Job, ThrowsEverywhereWhenOneReplicaDoes) {
  bool armed = true;
  const PDE problem = problem_with([&](auto& x, auto& u) {
    if (armed && on_last_replica()) throw std::runtime_error("out of coffee");
    return poisson(x, u);
  });
  EXPECT_REFUSED(compiled(problem, {}, quiet, job), "out of coffee");
  armed = false;
  Model model = compiled(problem, {}, quiet, job);
  EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {[&](Step&) { armed = true; }}}),
                 "out of coffee");
  const auto explode = [&](Step&) {
    if (is_last_rank(job)) throw std::runtime_error("out of tea");
  };
  for (const int steps : {1, 9}) {
    EXPECT_REFUSED(compiled(problem_with(), {}, quiet, job).train({steps, 1000, {explode}}),
                   "out of tea");
  }
}

TEST_F(Job, StopsOnALossThatIsNotFiniteOnOneRank) {
  double factor = 1;
  Model model = compiled(problem_with([&](auto& x, auto& u) { return factor * poisson(x, u); }), {},
                         quiet, job);
  const auto spoil = [&](Step& step) {
    factor = is_last_rank(job) && step.number() == 1 ? 1e30 : 1;
  };
  EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {spoil}}), "\"pde\" is inf at step 1");
  EXPECT_TRUE(weights(model).equal(weights(compiled())));
  factor = 1;
  EXPECT_EQ(model.train({.iterations = 2}).history.evaluations.back().step, 2);
}

TEST_F(Job, RefusesDifferentSettings) {
  if (job.ranks() == 1) GTEST_SKIP();
  const int extra = job.rank();
  EXPECT_REFUSED(Model(job, problem_with(), FNN({2, 4 + extra, 1}, "tanh")),
                 "rank 0 has layers: [2, 4, 1]");
  Model model = compiled(problem_with(), {}, quiet, job);
  EXPECT_REFUSED(model.compile({.lr = 1.0 + extra}), "ranks disagree");
  EXPECT_REFUSED(model.train({.iterations = extra}), "ranks disagree");
  EXPECT_REFUSED(model.train({.profile = extra > 0}), "ranks disagree");
  const auto resample_alone = [&](Step& step) {
    if (is_last_rank(job)) step.resample(Region::interior);
  };
  EXPECT_REFUSED(model.train({.iterations = 3, .callbacks = {resample_alone}}), "every rank must");
  EXPECT_REFUSED(Runtime({.devices = extra > 0 ? "tpu" : ""}), "unknown device");
}

TEST_F(Job, RefusesDifferentProblems) {
  if (job.ranks() == 1) GTEST_SKIP();
  const double odd = is_last_rank(job) ? 1.01 : 1;
  const auto compile = [&](const PDE& problem) { return compiled(problem, {}, quiet, job); };
  EXPECT_REFUSED(compile(problem_with([&](auto& x, auto& u) { return odd * poisson(x, u); })),
                 "\"pde\" has other points or values");
  EXPECT_REFUSED(compile({square(), poisson, {DirichletBC(square(), odd)}, few_points()}),
                 "\"dirichlet\" has other points or values");
  EXPECT_REFUSED(compile({Rectangle({0, 0}, {1, odd}), poisson, {}, few_points()}), "bounds");
  EXPECT_REFUSED(
      compile({square(), poisson, {PointSetBC(Points{{0, 0}}, Points{{odd}})}, few_points()}),
      "checksum");
}

/// Counts the calls to another communicator, and can spoil what it sums.
struct Tap final : detail::Communicator {
  explicit Tap(std::shared_ptr<Communicator> tapped) : inner(std::move(tapped)) {}

  [[nodiscard]] int rank() const override { return inner->rank(); }
  [[nodiscard]] int size() const override { return inner->size(); }
  void broadcast(const Tensor& values, int root) override { inner->broadcast(values, root); }
  detail::Completion exchange(std::vector<detail::HaloBuffer> halos) override {
    return inner->exchange(std::move(halos));
  }

  void allreduce(const Tensor& values) override {
    ++sums;
    inner->allreduce(values);
    if (spoils) values[0].mul_(1.001);
  }

  void await(const std::function<bool()>& done) override {
    ++waits;
    inner->await(done);
  }

  std::shared_ptr<Communicator> inner;
  int sums = 0;
  int waits = 0;
  bool spoils = false;
};

TEST_F(Job, AStepHasOneAllreduceAndAQueueIsNeverDrained) {
  detail::DeviceContext& device_context = job.pool().contexts().front();
  const auto tap = std::make_shared<Tap>(device_context.peers);
  if (!device_context.queues) device_context.hosts = tap;
  device_context.peers = tap;
  std::vector<std::pair<int, int>> counts;
  const auto note = [&](Step&) { counts.emplace_back(tap->sums, tap->waits); };
  compiled(problem_with(), {}, quiet, job).train({20, 1000, {Resampler{.period = 3}, note}});
  EXPECT_EQ(counts[19].first - counts[9].first, 10);
  // The one wait in each step is the GraphRunner's, for the step before.
  if (device_context.queues) {
    EXPECT_EQ(counts[19].second - counts[9].second, 10);
  }
}

TEST_F(Job, CatchesReplicasThatDriftApart) {
  if (job.replicas() == 1) GTEST_SKIP();
  std::shared_ptr<Tap> tap;
  for (detail::DeviceContext& device_context :
       job.pool().contexts()) {  // all, so that none makes a graph
    device_context.peers = tap = std::make_shared<Tap>(device_context.peers);
  }
  const auto spoil = [&](Step& step) { tap->spoils = is_last_rank(job) && step.number() == 13; };
  EXPECT_REFUSED(compiled(problem_with(), {}, quiet_double, job).train({99, 10, {spoil}}),
                 "have drifted from those of replica 0 by step 20");
}

TEST_F(Job, SeesASavedFileAndAFailureToSave) {
  const SharedFolder folder(job);
  Model model = compiled(problem_with(), {}, quiet, job);
  model.train({.iterations = 2});
  model.save(folder / "model.h5");
  EXPECT_TRUE(load(folder / "model.h5").parameters().equal(weights(model)));
  Model fresh = compiled(problem_with(), {}, quiet, job);
  fresh.restore(folder / "model.h5");
  fresh.train({.iterations = 0});  // which checks that all replicas have them
  EXPECT_TRUE(weights(fresh).equal(weights(model)));
  EXPECT_REFUSED(model.save(folder / "model.h5" / "inside.h5"), "cannot write");
}

TEST_F(Job, ACallbackMayUseTheModelWhileAStepIsQueued) {
  const SharedFolder folder(job);
  const auto ending = [&](const Runtime& runtime) {
    Model model = compiled(problem_with(), {}, quiet_double, runtime);
    const Tensor start = weights(model);
    const std::vector<std::function<void()>> uses{
        [&] { model.assign(start); },
        [&] { model.set_loss_weights(std::vector(model.loss_names().size(), 2.0)); },
        [&] { model.set_points(model.points()); },
        [&] { model.save_checkpoint(folder / (std::to_string(job.rank()) + ".h5")); },
        [&] { static_cast<void>(model.evaluate()); },
        [&] { static_cast<void>(model.report()); },
        [&] { static_cast<void>(model.predict(start.slice(0, 0, 2).view({1, 2}))); }};
    const auto use = [&](const Step& step) { uses.at(step.number() - 1)(); };
    model.train({.iterations = std::ssize(uses), .callbacks = {use}});
    return weights(model);
  };
  EXPECT_LT(relative_distance(ending(job), ending(alone())), 1e-10);
}

TEST_F(Job, ResumesBitForBit) {
  const SharedFolder folder(job);
  PDEOptions options = few_points();
  options.batch_size = 20;
  const auto train = [&](const std::string& name, std::int64_t steps) {
    Model model = compiled(problem_with(poisson, options), {}, quiet, job);
    model.train({.iterations = steps,
                 .callbacks = {Resampler{.period = 7, .boundary = true}},
                 .checkpoints = {.directory = folder / name, .every = 10, .resume = true}});
    const Tensor last = weights(model);
    model.restore_best();
    return at::cat({last, weights(model)});
  };
  const Tensor early = train("broken", 23);
  const Tensor unbroken = train("unbroken", 45);
  EXPECT_FALSE(early.equal(unbroken));
  EXPECT_TRUE(train("broken", 45).equal(unbroken));
}

TEST_F(Job, ProfilesEveryReplicaWithoutChangingTheAnswer) {
  Model model = compiled(problem_with(), {}, quiet, job);
  Model plain = compiled(problem_with(), {}, quiet, job);
  const TrainResult result =
      model.train({.iterations = 5, .callbacks = {Resampler{2}}, .profile = true});
  EXPECT_FALSE(plain.train({.iterations = 5, .callbacks = {Resampler{2}}}).profile);
  EXPECT_TRUE(weights(model).equal(weights(plain)));
  const Profile profile = result.profile.value_or(Profile());
  ASSERT_EQ(profile.replicas.size(), job.replicas());
  for (const auto& [phase, seconds] : profile.replicas.back().phases) {
    EXPECT_TRUE(seconds > 0 || phase == "copies") << phase;
  }
}

}  // namespace
}  // namespace pinn::test
