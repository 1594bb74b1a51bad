// Most of these put a known function in place of the network, so that each loss is known too.
#include <cmath>

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/rich_problem.hpp"

namespace pinn::test {
namespace {

Tensor nothing(const Tensor& /*x*/, const Tensor& u) { return 0 * column(u, 0); }

Model model_of(const Field& solution, const PDE& problem, ModelOptions options = quiet_double) {
  const Transforms known{.output = [=](auto& x, auto& y) { return solution(x) + 0 * y; }};
  Model model(alone(), problem,
              FNN({problem.geometry().dim(), 2, 1}, "tanh", {.transforms = known}), options);
  model.compile({}, {.engine = Engine::taylor});
  return model;
}

/// Returns the loss of the condition's first equation.
double loss_of(const Field& solution, const Geometry& geometry, const Condition& condition) {
  const PDEOptions points{.num_boundary = 64, .num_initial = geometry.time_axis() ? 16 : 0};
  return model_of(solution, {geometry, nothing, {condition}, points}).evaluate().train_losses[1];
}

Tensor radius_squared(const Tensor& x) { return x.square().sum(1, true); }
Tensor first(const Tensor& x) { return column(x, 0); }

TEST(Conditions, NeumannAndRobinUseTheOutwardNormal) {
  const Geometry ring = Disk({0, 0}, 2).named("rim") - Disk({0, 0}, 1).named("hole");
  EXPECT_NEAR(loss_of(radius_squared, ring, NeumannBC(ring, 1, {.part = "rim"})), 9, 1e-12);
  EXPECT_NEAR(loss_of(radius_squared, ring, NeumannBC(ring, 1, {.part = "hole"})), 9, 1e-12);
  const auto slope = [](auto&, auto& u) { return -2 * u; };
  EXPECT_NEAR(loss_of(radius_squared, ring, RobinBC(ring, slope, {.part = "hole"})), 0, 1e-24);
  EXPECT_NEAR(loss_of(radius_squared, ring, RobinBC(ring, slope, {.part = "rim"})), 144, 1e-11);
}

TEST(Conditions, NeumannOnOneEdgeOfAPolygonTrainsInFloat32) {
  const Polygon wedge({{0, 0}, {1, 0}, {0, 1}});
  const auto slanted = [](const Point& x) { return x[0] > 0 && x[1] > 0; };
  const auto plane = [](const Tensor& x) { return x.sum(1, true); };
  const PDE problem(wedge, [](auto& x, auto& u) { return laplacian(u, x); },
                    {NeumannBC(wedge, std::sqrt(2), {.where = slanted}),
                     DirichletBC(wedge, plane, {.where = std::not_fn(slanted)})},
                    {.num_domain = 40, .num_boundary = 30, .num_test = 100, .solution = plane});
  Model model = compiled(problem, {.metrics = {"l2 relative error"}, .engine = Engine::taylor});
  model.train({.iterations = 600});
  model.restore_best();
  EXPECT_LT(model.evaluate().metrics[0], 1e-2);
}

TEST(Conditions, PeriodicTiesEachPointToItsImage) {
  const auto cubic = [](const Tensor& x) { return first(x).pow(3) + sin(column(x, 1)); };
  const Rectangle box({0, 0}, {2, 1});
  // The jumps of x³ and of its derivatives from 0 to 2
  for (int order = 0; const double jump : {8, 12, 12, 0}) {
    EXPECT_NEAR(loss_of(cubic, box, PeriodicBC(box, {.derivative = order++})), jump * jump, 1e-11);
  }
  EXPECT_NEAR(loss_of(cubic, box, PeriodicBC(box, {.axis = 1})), std::pow(std::sin(1), 2), 1e-14);
}

TEST(Conditions, AnInterfaceSeesBothSidesWithTheirOwnNormals) {
  const auto flux = [](auto& x, auto& u, auto& n) { return (jacobian(u, x) * n).sum(1, true); };
  const auto value = [](auto&, auto& u, auto&) { return u; };
  const auto across = [](const Point& x) { return Eigen::RowVector2d(1, x[1]); };
  const ConditionOptions left{.part = "left", .num_points = 9};
  EXPECT_NEAR(loss_of(first, square(), InterfaceBC(square(), {flux, flux, across}, left)), 4,
              1e-14);
  EXPECT_NEAR(loss_of(first, square(), InterfaceBC(square(), {flux, value, across}, left)), 4,
              1e-14);
  // A material of radius 0.3 within the square: ∂u/∂n is 0.6 there, and u is 0.09.
  const InterfaceBC inner(Disk({0, 0}, 0.3), {flux, value}, {.num_points = 9});
  EXPECT_NEAR(loss_of(radius_squared, Rectangle({-1, -1}, {1, 1}), inner), 0.51 * 0.51, 1e-14);
}

TEST(Conditions, InitialOnesApplyAtTheFirstInstantAndALaplacianLeavesOutTime) {
  const GeometryXTime domain(Interval(0, 1), TimeDomain(2, 3));
  const auto clock = [](const Tensor& x) { return column(x, 1).square(); };
  EXPECT_NEAR(loss_of(clock, domain, IC(domain, 1)), 9, 1e-13);
  const auto velocity = [](auto& x, auto& u) { return jacobian(u, x, 0, 1); };
  EXPECT_NEAR(loss_of(clock, domain, OperatorIC(domain, velocity)), 16, 1e-13);
  const auto curvature = [](auto& x, auto& u) { return laplacian(u, x); };
  const Model model = model_of(radius_squared, {domain, curvature, {}, {.num_domain = 5}});
  EXPECT_EQ(model.predict(Points{{0.5, 2.5}}, curvature).item<double>(), 2);
  EXPECT_NEAR(loss_of(radius_squared, domain, OperatorBC(domain, curvature)), 4, 1e-13);
}

TEST(Conditions, PointSetsHaveATermForEachColumn) {
  const Points x{{0.1, 0.2}, {0.5, 0.6}};
  const auto slopes = [](auto& x, auto& u) { return jacobian(u, x); };
  const PDE problem(square(), nothing, {PointSetOperatorBC(x, x, slopes)}, {.num_domain = 3});
  const std::vector losses = model_of(radius_squared, problem).evaluate().train_losses;
  EXPECT_NEAR(losses[1], 0.13, 1e-15);
  EXPECT_NEAR(losses[2], 0.2, 1e-15);
}

TEST(Conditions, AnchorsJoinThePointsAndExclusionsLeaveThem) {
  const auto mean_square = [](PDEOptions options, int term) {
    const PDE problem(
        Interval(0, 1), [](auto&, auto& u) { return u; }, {DirichletBC(Interval(0, 1), 0)},
        std::move(options));
    return model_of(first, problem).evaluate().train_losses[term];
  };
  const Points anchors{{1}, {0.5}};
  EXPECT_NEAR(mean_square({.num_boundary = 2, .anchors = anchors}, 0), 2.25 / 4, 1e-15);
  EXPECT_NEAR(mean_square({.num_boundary = 2, .anchors = anchors}, 1), 2.0 / 3, 1e-15);
  // Of 0, 1, 1/4 and 3/4, the last and the second are left.
  const PDEOptions fewer{.num_domain = 2,
                         .num_boundary = 2,
                         .train_distribution = Sequence::grid,
                         .exclusions = Points{{0}, {0.25}}};
  EXPECT_NEAR(mean_square(fewer, 0), 1.5625 / 2, 1e-15);
  EXPECT_EQ(mean_square(fewer, 1), 1);
}

TEST(Conditions, AuxiliaryValuesMatchTheirPointsInTestingToo) {
  const auto residual = [](auto& x, auto& u, auto& known) {
    return u - known + jacobian(known, x, 0, 0);
  };
  const PDE problem(
      square(), residual, {},
      {.num_domain = 3000,
       .num_test = 50,
       .batch_size = 100,
       .auxiliary = [](const Points& x) -> Points { return x.rowwise().squaredNorm(); }});
  Model model = model_of(radius_squared, problem);
  model.train({.iterations = 2,
               .callbacks = {Resampler{1}, [](Step& step) { EXPECT_LT(step.loss(), 1e-30); }}});
  EXPECT_LT(model.evaluate().test_losses[0], 1e-30);
}

TEST(Conditions, TermsAreNamedAndWeighedByName) {
  const auto two = [](auto&, auto& u) -> Residuals { return {u, u}; };
  const PDE problem(square(), two,
                    {OperatorBC(square(), two, {.part = "top"}), NeumannBC(square(), 1)},
                    {.num_boundary = 8, .names = {"mass", "energy"}});
  const auto weighed = [&](const CompileOptions& options) {
    return compiled(problem, options, quiet_double).train({}).history;
  };
  const History named = weighed({.named_weights = {{"energy", 2}, {"top", 3}, {"top[1]", 4}}});
  EXPECT_EQ(named.loss_names,
            (std::vector<std::string>{"mass", "energy", "top[0]", "top[1]", "neumann"}));
  EXPECT_EQ(named.evaluations[0].train_losses,
            weighed({.loss_weights = {1, 2, 3, 4, 1}}).evaluations[0].train_losses);
  EXPECT_REFUSED(weighed({.named_weights = {{"to", 2}}}), "has \"to\", but the terms are: mass");
}

TEST(Integrals, MatchClosedFormsAndTheDivergenceTheorem) {
  const Model model = model_of(radius_squared, {plate(), nothing, {}, {.num_domain = 3}});
  const auto total = [&](const Integral& integral) {
    return integrate(model.runtime(), model.network(), integral)[0];
  };
  const auto flux = [](auto& x, auto& u, auto& n) { return (jacobian(u, x) * n).sum(1, true); };
  const double hole = 0.04 * pi;
  EXPECT_NEAR(total(BoundaryIntegral(plate(), flux, {.part = "hole", .num_points = 16})), -4 * hole,
              1e-6);
  EXPECT_NEAR(total(BoundaryIntegral(plate(), flux, {.num_points = 20'000})), 4 * (1 - hole), 1e-3);
  const auto value = [](auto&, auto& u) { return u; };
  EXPECT_NEAR(total(DomainIntegral(square(), value, {.num_points = 10'000})), 2.0 / 3, 2e-5);
  // A line at y = 0.5, and its two ends
  EXPECT_NEAR(total(DomainIntegral(Interval(0, 1), value, {.at = {0.5}})), 1.0 / 3 + 0.25, 1e-7);
  EXPECT_NEAR(total(BoundaryIntegral(Interval(1, 3), flux, {.at = {0.5}})), 4, 1e-14);
  EXPECT_NEAR(loss_of(first, square(), IntegralBC(DomainIntegral(square(), value), {2})), 2.25,
              1e-13);
}

TEST(Integrals, AConstraintFixesTheMeanOfANeumannProblem) {
  const Interval line(0, 1);
  const auto exact = [](const Tensor& x) { return cos(pi * x) + 2; };
  const auto residual = [](auto& x, auto& u) { return laplacian(u, x) / (pi * pi) + cos(pi * x); };
  const IntegralBC mean(DomainIntegral(line, [](auto&, auto& u) { return u; }, {.num_points = 32}),
                        {2});
  Model model(
      alone(),
      {line, residual, {NeumannBC(line, 0), mean}, {32, 2, 0, 50, Sequence::grid, {}, exact}},
      FNN({1, 12, 1}, "sin"), quiet);
  model.compile({.lr = 5e-2, .decay = {1500}}, {.metrics = {"l2 relative error"}});
  EXPECT_LT(model.train({.iterations = 1500}).history.evaluations.back().metrics[0], 1e-2);
}

TEST(Conditions, AllRunOnTaylorAsOnAutogradAndAsOnAGpu) {
  const auto after_training = [](const Runtime& runtime, Engine engine) {
    Model model = rich_model(runtime, engine);
    model.train(rich_run(12));
    return unknowns(model);
  };
  const Tensor expected = after_training(alone(), Engine::autograd);
  EXPECT_LT(relative_distance(after_training(alone(2), Engine::taylor), expected), 1e-11);
  const Runtime queued = alone();
  queue_work(queued.pool());
  EXPECT_LT(relative_distance(after_training(queued, Engine::taylor), expected), 1e-11);
}

TEST(Conditions, BadOnesAreRefusedByName) {
  const auto with = [](const Condition& c) {
    return compiled({square(), poisson, {c}, few_points()});
  };
  const auto value = [](auto&, auto& u) { return u; };
  const auto side = [](auto&, auto& u, auto&) { return u; };
  EXPECT_REFUSED(DirichletBC(square(), 0, {.part = "inlet"}), "parts are [\"");
  EXPECT_REFUSED(IC(square(), 0), "\"initial\" needs a geometry with time");
  EXPECT_REFUSED(PeriodicBC(square(), {.axis = 2}), "along axis 2");
  EXPECT_REFUSED(with(PeriodicBC(Triangle({0, 0}, {1, 0}, {0, 1}), {})), "\"periodic\" takes (0, ");
  EXPECT_REFUSED(
      with(InterfaceBC(square(), {side, side, [](const Point& x) { return x.array() / 2 + 0.1; }})),
      "which is not on the boundary");
  EXPECT_REFUSED(with(RobinBC(square(), [](auto& x, auto&) { return x; })),
                 "\"robin\" has shape (16, 2)");
  EXPECT_REFUSED(with(IntegralBC(DomainIntegral(square(), value), {1, 2})),
                 "2 values for 1 equations");
  EXPECT_REFUSED(
      with(IntegralBC(DomainIntegral(square(), [](auto&, auto& u) { return u.cumsum(0); }), {1})),
      "a point at a time");
  EXPECT_REFUSED(PDE(square(), side, {}, few_points()), "auxiliary field");
  EXPECT_REFUSED(PDE(square(), value, {}, {.num_initial = 4}), "needs a geometry with time");
  EXPECT_REFUSED(PDE(square(), value, {}, {.anchors = Points{{1, 2, 3}}}), "anchors have 3");
}

TEST(Conditions, AnInitialValueIsNeverBroadcast) {
  const GeometryXTime domain(Interval(0, 1), TimeDomain(0, 1));
  const auto vector = [](const Tensor& x) { return x.select(1, 0); };
  EXPECT_EQ(loss_of(first, domain, IC(domain, vector)), 0);
  EXPECT_REFUSED(
      loss_of(first, domain, IC(domain, [&](const Tensor& x) { return vector(x) + first(x); })),
      "has shape (16, 16)");
}

}  // namespace
}  // namespace pinn::test
