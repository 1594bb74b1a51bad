#include <cmath>
#include <sstream>

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/rich_problem.hpp"

namespace pinn::test {
namespace {

using Inverse = InFolder;

/// u′ = slope and u(0) = start, where the data say u = 2 + 3x.
PDE line_with(const Variable& slope, const Variable& start) {
  const Interval line(0, 1);
  return {line,
          [=](auto& x, auto& u) { return jacobian(u, x) - slope(); },
          {DirichletBC(line, [=](const Tensor& x) { return start() + x; }, {.part = "left"}),
           PointSetBC(Points{{0.5}, {1}}, Points{{3.5}, {5}})},
          {.num_domain = 4, .num_boundary = 2}};
}

Model linear(const PDE& problem, const ModelOptions& options = quiet_double) {
  return {alone(), problem, FNN({1, 1}, "tanh"), options};
}

TEST_F(Inverse, FindsCoefficientsInTheEquationAndInABoundaryValue) {
  const Variable slope("slope", 0);
  const Variable start("start", 0);
  Model model = linear(line_with(slope, start), quiet);
  model.compile({.lr = 0.1}, {.engine = Engine::taylor, .variables = {slope, start}});
  const History history = model.train({.iterations = 1000}).history;
  EXPECT_NEAR(model.value(slope), 3, 1e-3);
  EXPECT_NEAR(model.value(start), 2, 1e-3);
  EXPECT_EQ(history.variable_names, (std::vector<std::string>{"slope", "start"}));
  EXPECT_EQ(history.evaluations.back().variables[1], model.value(start));
}

TEST_F(Inverse, ACoefficientStaysWithinItsBoundsAndStaysPutOnceLeftOut) {
  const Variable slope("slope", 0, {.upper = 1.5});
  const Variable start("start", 0);
  Model model = linear(line_with(slope, start));
  model.compile({.lr = 0.1}, {.variables = {slope, start}});
  model.train(
      {.iterations = 200, .callbacks = {[&](Step&) { EXPECT_LE(model.value(slope), 1.5); }}});
  EXPECT_EQ(model.value(slope), 1.5);
  const double found = model.value(start);
  const std::vector losses = model.evaluate().train_losses;
  model.compile({.lr = 0.1}, {.variables = {slope}});
  EXPECT_NEAR(model.evaluate().train_losses[1], losses[1], 1e-14);
  model.train({.iterations = 5});
  EXPECT_EQ(model.value(start), found);
}

TEST_F(Inverse, FindsAFieldAsABranchOfTheNetwork) {
  const Interval line(0, 1);
  const Points x = line.sample(Region::interior, {20, Sequence::grid});
  const PDE problem(line, [](auto& x, auto& u) { return jacobian(u, x) - column(u, 1); },
                    {PointSetBC(x, (2 * x).array().sin())}, {.num_domain = 30});
  Model model(alone(), problem,
              PFNN({1, {10, 10}, {10, 10}, 2}, "sin", {.normalization = {{0.5}, {0.08}}}), quiet);
  model.compile({.lr = 3e-2, .decay = {20'000}}, {.loss_weights = {1, 10}});
  model.train({.iterations = 20'000});
  EXPECT_NEAR(column(model.predict(Points{{0.4}}), 1).item<double>(), 2 * std::cos(0.8), 2e-2);
}

TEST_F(Inverse, WarnsOfWhatIsProbablyAMistake) {
  std::ostringstream log;
  Model model = linear(line_with({"slope", 1}, {"start", 1}), {.log = &log});
  model.compile({}, {.variables = {{"slope", 1}, {"spare", 1}}});
  const PointSetBC sensors(Points{{0.5, 1}, {0.5, 1.25}}, Points{{0}, {0}});
  compiled({square(), poisson, {sensors}, few_points()}, {}, {.log = &log});
  for (const char* warning :
       {"warning: the variable \"start\" is used but was not handed to compile",
        "\"spare\" was handed to compile but is not used",
        "1 of the 2 points of \"data\" lie outside the geometry; the first is (0.5, 1.25), in row "
        "1"}) {
    EXPECT_NE(log.str().find(warning), std::string::npos) << log.str();
  }
  EXPECT_EQ(log.str().find("\"slope\""), std::string::npos);
}

TEST_F(Inverse, BadVariablesAreRefused) {
  EXPECT_REFUSED(Variable("k", 2, {.upper = 1}), "starts at 2");
  EXPECT_REFUSED(Variable("a\nb", 2), "control characters");
  EXPECT_REFUSED(rate()(), "use Model::value");
  EXPECT_REFUSED(compiled(problem_with(), {.variables = {rate(), rate()}}), "two variables");
}

TEST_F(Inverse, AFailedCompileLeavesTheEarlierOne) {
  Model model = rich_model(alone());
  Model untouched = rich_model(alone());
  EXPECT_REFUSED(model.compile({.lr = -1}, {.variables = {level()}}), "lr is -1");
  model.train({.iterations = 2});
  untouched.train({.iterations = 2});
  EXPECT_TRUE(unknowns(model).equal(unknowns(untouched)));
}

TEST_F(Inverse, AVariableInTheInputTransformRunsOnAutograd) {
  std::ostringstream log;
  Model model(alone(), problem_with(), small_net({.input = [](auto& x) { return rate()() * x; }}),
              {.log = &log});
  model.compile({}, {.variables = {rate()}});
  model.train({.iterations = 1});
  EXPECT_NE(log.str().find("has a trained variable in its input transform"), std::string::npos);
  EXPECT_NEAR(std::abs(model.value(rate()) - 0.5), 1e-3, 1e-6);
}

TEST_F(Inverse, TheRateDecaysAsItsFormulaSays) {
  // With a gradient that keeps its sign and all but keeps its size, Adam moves by its rate.
  for (const DecayKind kind : {DecayKind::exponential, DecayKind::inverse_time}) {
    const Variable far("far", 0);
    Model model =
        linear({Interval(0, 1), [&](auto&, auto& u) { return 0 * u + far() - 1e9; }, {}, {2}});
    model.compile({.lr = 1, .decay = {4, 0.5, kind}}, {.variables = {far}});
    model.train({.iterations = 9});
    double expected = 0;
    for (int n = 0; n < 9; ++n) {
      expected += kind == DecayKind::exponential ? std::pow(0.5, n / 4.0) : 1 / (1 + 0.5 * n / 4);
    }
    EXPECT_NEAR(model.value(far), expected, 1e-5);
  }
}

TEST_F(Inverse, AResumedRunHasTheCoefficientsRateAndPointsOfTheUnbrokenOne) {
  for (const Adaptive method : {Adaptive::rad, Adaptive::rar_d}) {
    Model unbroken = rich_model(alone());
    unbroken.train(rich_run(23, method));
    for (const int end : {10, 17, 23}) {
      TrainOptions options = rich_run(end, method);
      options.checkpoints = {folder / std::to_string(static_cast<int>(method)), 100, true};
      Model model = rich_model(alone());
      model.train(options);
      EXPECT_EQ(unknowns(model).equal(unknowns(unbroken)), end == 23);
    }
  }
}

TEST_F(Inverse, ASavedModelHasItsBranchesFeaturesFactorsAndVariables) {
  Model model = rich_model(alone());
  model.train({.iterations = 3});
  model.save(folder / "model.h5");
  const Points x = plate_in_time().sample(Region::interior, {20});
  const auto op = [](auto& x, auto& u) { return level()() * laplacian(u, x, {.component = 1}); };
  EXPECT_TRUE(load(folder / "model.h5").predict(x, op).equal(model.predict(x, op)));
  EXPECT_GT(model.predict(x, op).abs().min().item<double>(), 0);

  Model compiled_first = rich_model(alone());
  compiled_first.restore(folder / "model.h5");
  EXPECT_TRUE(unknowns(compiled_first).equal(unknowns(model)));
  Model frozen(alone(), rich_problem(), rich_net(), quiet_double);
  frozen.compile({});
  frozen.restore(folder / "model.h5");
  EXPECT_NEAR(frozen.evaluate().train_losses[2], model.evaluate().train_losses[2], 1e-15);

  FNNOptions other = rich_net().options();
  other.fourier.frequencies[0] += 0.01;
  Model unlike(alone(), rich_problem(), PFNN(rich_net().widths(), "tanh", other), quiet);
  EXPECT_REFUSED(unlike.restore(folder / "model.h5"), "other features");
}

TEST_F(Inverse, Version1ResumesWithEveryOptionalPart) {
  const auto kept = std::filesystem::path(PINN_TEST_DATA) / "checkpoint-v1-inverse.h5";
  // Worked out from the file's arrays with NumPy.
  EXPECT_NEAR(column(load(kept).predict(Points{{0.25, 0.5, 0.75}}), 1).item<double>(),
              0.18439502965353446, 1e-14);
  std::filesystem::copy_file(kept, folder / "checkpoint-000001-step-6.h5");
  TrainOptions options = rich_run(9);
  Model unbroken = rich_model(alone());
  unbroken.train(options);
  options.checkpoints = {.directory = folder, .resume = true};
  Model resumed = rich_model(alone());
  EXPECT_EQ(resumed.train(options).resumed_at, 6);
  EXPECT_LT(relative_distance(unknowns(resumed), unknowns(unbroken)), 1e-10);
}

TEST_F(Inverse, ObservationsAreReadByNameAsPeopleSaveThem) {
  const auto path = folder / "readings.csv";
  overwrite(
      path,
      "\xEF\xBB\xBFRod 7, morning\r\n\r\nT;Note;X;U\r\n0,5;ok;0,25;-1,5\r\n\r\n1;;0,75;2\r\n");
  EXPECT_EQ(read_columns(path, {"x", "t"}), (Points{{0.25, 0.5}, {0.75, 1}}));
  EXPECT_EQ(read_columns(path, {"u"}), (Points{{-1.5}, {2}}));
  EXPECT_REFUSED(read_columns(path, {"v"}), "has no column \"v\"");
  overwrite(path, "x,u\n0,1\n1,NaN\n");
  EXPECT_REFUSED(read_columns(path, {"u"}), "\"NaN\" on line 3");
  overwrite(path, "x,u\n0.5,\n1.5,\n");
  EXPECT_REFUSED(read_columns(path, {"u"}), "1 cell on line 2, but the table has 2");
}

}  // namespace
}  // namespace pinn::test
