#include <csignal>
#include <random>
#include <sstream>

#include <pinn/io/detail/atomic_file.hpp>
#include <pinn/io/detail/checkpoint_folder.hpp>

#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

const CompileOptions& with_metric() {
  static const CompileOptions options{.loss_weights = {1, 10}, .metrics = {"l2 relative error"}};
  return options;
}

class Checkpoint : public InFolder {
 protected:
  [[nodiscard]] TrainOptions run(std::int64_t steps, bool resume = true) const {
    return {.iterations = steps,
            .display_every = 8,
            .callbacks = {Resampler{.period = 7, .boundary = true}},
            .checkpoints = {.directory = folder, .every = 10, .resume = resume}};
  }

  static Model fresh() { return compiled(problem_with(), with_metric(), quiet_double); }

  [[nodiscard]] std::vector<std::filesystem::path> files() const {
    return detail::CheckpointFolder(folder).list();
  }

  [[nodiscard]] std::string names() const {
    std::string text;
    for (const auto& file : files()) text += file.stem().string().substr(16) + ' ';
    return text;
  }
};

void expect_same(const History& found, const History& expected) {
  ASSERT_EQ(found.evaluations.size(), expected.evaluations.size());
  for (std::size_t i = 0; i < found.evaluations.size(); ++i) {
    EXPECT_EQ(found.evaluations[i].step, expected.evaluations[i].step);
    EXPECT_EQ(found.evaluations[i].train_losses, expected.evaluations[i].train_losses);
    EXPECT_EQ(found.evaluations[i].test_losses, expected.evaluations[i].test_losses);
    EXPECT_EQ(found.evaluations[i].metrics, expected.evaluations[i].metrics);
  }
}

TEST_F(Checkpoint, EachSignalStopsAtOnceAndTheResumedRunIsTheUnbrokenOne) {
  TrainOptions plain = run(45);
  plain.checkpoints = {};
  Model unbroken = fresh();
  const TrainResult expected = unbroken.train(plain);

  // Between log lines, at one, and at a regular checkpoint.
  for (const auto& moment : {std::pair{SIGTERM, 13}, {SIGINT, 16}, {SIGUSR1, 30}}) {
    const int signal = moment.first;
    const int step = moment.second;
    TrainOptions options = run(45);
    options.callbacks.emplace_back([=](const Step& taken) {
      if (taken.number() == step) std::raise(signal);
    });
    try {
      fresh().train(options);
      ADD_FAILURE() << "the signal was ignored";
    } catch (const Interrupted& stop) {
      EXPECT_EQ(stop.signal(), signal);
      EXPECT_TRUE(names().ends_with("-step-" + std::to_string(step) + ' '));
    }
    EXPECT_EQ(std::signal(signal, SIG_DFL), SIG_DFL);
  }
  Model resumed = fresh();
  const TrainResult found = resumed.train(run(45));
  EXPECT_TRUE(weights(resumed).equal(weights(unbroken)));
  EXPECT_EQ(found.iterations, 45);
  EXPECT_EQ(found.resumed_at, 30);
  EXPECT_EQ(found.best_step, expected.best_step);
  expect_same(found.history, expected.history);
}

TEST_F(Checkpoint, KeepsTheBestWeightsOfBeforeTheBreak) {
  const auto spiky = [&] {
    Model model = fresh();
    model.compile({.lr = 3});
    return model;
  };
  Model first = spiky();
  const TrainResult before = first.train(run(10));
  ASSERT_LT(before.best_step, 10);
  Model second = spiky();
  EXPECT_EQ(second.train(run(10)).best_loss, before.best_loss);
  first.restore_best();
  second.restore_best();
  EXPECT_TRUE(weights(second).equal(weights(first)));
}

TEST_F(Checkpoint, ARunKeepsItsLastTwoAndLeavesThoseOfOthers) {
  fresh().train(run(35));
  EXPECT_EQ(names(), "3-step-30 4-step-35 ");
  fresh().train(run(10, /*resume=*/false));
  EXPECT_EQ(names(), "3-step-30 4-step-35 5-step-10 ");
  EXPECT_EQ(fresh().train(run(30)).resumed_at, 10);
  EXPECT_EQ(names(), "3-step-30 4-step-35 6-step-20 7-step-30 ");
  EXPECT_EQ(fresh().train(run(5)).iterations, 30);
}

TEST_F(Checkpoint, WithNoneToResumeTheLogSaysSo) {
  std::ostringstream log;
  compiled(problem_with(), {}, {.log = &log}).train(run(1));
  EXPECT_NE(log.str().find("has no checkpoint, so training starts afresh"), std::string::npos);
}

TEST_F(Checkpoint, LoadsAsAModel) {
  Model model = fresh();
  model.train(run(10));
  EXPECT_TRUE(load(files().back()).parameters().equal(weights(model)));
}

TEST_F(Checkpoint, OfAnotherRunIsRefusedAndKept) {
  fresh().train(run(10));
  const auto resume = [&](Model model) { return model.train(run(20)); };
  EXPECT_REFUSED(resume(compiled(problem_with(), with_metric())),
                 "precision: float64, but this one has float32");
  EXPECT_REFUSED(resume(compiled(problem_with(), {}, quiet_double)), "loss_weights: [1, 10]");
  PDEOptions more = few_points();
  ++more.num_domain;
  EXPECT_REFUSED(resume(compiled(problem_with(poisson, more), with_metric(), quiet_double)),
                 "num_domain: 41");
  Model transformed(alone(), problem_with(),
                    small_net({.output = [](auto&, auto& y) { return 2 * y; }}), quiet_double);
  transformed.compile({.lr = 1e-2}, with_metric());
  EXPECT_REFUSED(transformed.train(run(20)), "without this output transform");
  EXPECT_EQ(names(), "1-step-10 ");
}

TEST_F(Checkpoint, AnyFlippedByteOrCutIsAnErrorThatLeavesTheEarlierOneWhole) {
  fresh().train(run(20));
  const std::filesystem::path earlier = files().front();
  const std::filesystem::path newest = files().back();
  const std::string whole = detail::contents_of(newest);
  Model model = fresh();
  const auto expect_refused = [&](const std::string& bytes) {
    overwrite(newest, bytes);
    EXPECT_REFUSED(model.train(run(30)),
                   "its checksum does not match; remove it to resume from " + earlier.string());
    EXPECT_REFUSED(load(newest), newest.string());
  };
  std::mt19937 random(1);
  for (std::size_t trial = 0; trial < 100; ++trial) {
    const std::size_t place = trial < 17 ? whole.size() - 1 - trial : random() % whole.size();
    std::string flipped = whole;
    flipped[place] = static_cast<char>(flipped[place] ^ (1 << trial % 8));
    expect_refused(flipped);
    expect_refused(whole.substr(0, place));
  }
  expect_refused("");
  std::filesystem::remove(newest);
  EXPECT_EQ(model.train(run(30)).resumed_at, 10);
}

TEST_F(Checkpoint, BadOptionsAreRefusedBeforeTheFirstStep) {
  EXPECT_REFUSED(fresh().train({.checkpoints = {.every = 5}}), "need a directory");
  EXPECT_REFUSED(fresh().train({.checkpoints = {folder, -1}}), "cannot be negative");
  EXPECT_REFUSED(fresh().train({.checkpoints = {"/dev/null/x"}}), "cannot write /dev/null/x");
}

TEST_F(Checkpoint, Version1StillResumes) {
  std::filesystem::copy(PINN_TEST_DATA "/checkpoint-v1.h5", folder / "checkpoint-1-step-20.h5");
  Model resumed = fresh();
  const TrainResult result = resumed.train(run(30));
  Model unbroken = fresh();
  const TrainResult expected = unbroken.train(run(30, /*resume=*/false));
  EXPECT_EQ(result.resumed_at, 20);
  EXPECT_LT(relative_distance(weights(resumed), weights(unbroken)), 1e-10);
  EXPECT_NEAR(result.history.evaluations.at(2).metrics.at(0),
              expected.history.evaluations[2].metrics[0], 1e-10);
}

}  // namespace
}  // namespace pinn::test
