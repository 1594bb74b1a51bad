#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/solve/windows.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

TEST(Marching, CarriesAWaveAndItsSpeedFromWindowToWindow) {
  const GeometryXTime string(Interval(0, 1), TimeDomain(0, 3));
  const auto wave = [](const Tensor& x, const Tensor& u) {
    return (hessian(u, x, {.i = 1, .j = 1}) - laplacian(u, x)) / 10;
  };
  const auto exact = [](const Tensor& x) {
    return sin(pi * column(x, 0)) * cos(pi * column(x, 1));
  };
  const auto speed = [](const Tensor& x, const Tensor& u) { return jacobian(u, x, 0, 1); };
  const Points start = string.sample(Region::initial, {20, Sequence::halton});
  const PDE problem(string, wave,
                    {DirichletBC(string, 0.0), IC(string, exact),
                     PointSetOperatorBC(start, Points::Zero(20, 1), speed)},
                    {.num_domain = 150, .num_boundary = 40, .num_initial = 20});
  const FNN net({2, 24, 1}, "sin");
  const MarchOptions options{.windows = 4, .derivatives = 1, .model = quiet_double};
  const auto train = [](Model& model, int) {
    model.compile(GaussNewton());
    model.train({.iterations = 60});
  };
  const Network whole = march(alone(), problem, net, options, train);
  const Tensor x =
      detail::to_tensor(string.sample(Region::interior, {200, Sequence::sobol}), at::kDouble);
  EXPECT_LT(relative_distance(whole.predict(x), exact(x)), 1e-5);
  EXPECT_REFUSED(march(alone(), problem_with(), net, options, train), "a geometry with time");
}

TEST(Marching, AnyConditionAtTheFirstInstantHoldsInTheFirstWindowAlone) {
  const TimeDomain time(0, 2);
  const auto at_one = [](const Tensor&, const Tensor& u) { return u - 1; };
  const auto decay = [](const Tensor& x, const Tensor& u) { return jacobian(u, x, 0, 0) + u; };
  const PDE problem(time, decay,
                    {OperatorBC(time, at_one, {.where = [](const Point& t) { return t[0] == 0; }})},
                    {.num_domain = 30, .num_boundary = 2});
  const Network whole = march(alone(), problem, FNN({1, 8, 1}, "tanh"),
                              {.windows = 2, .model = quiet_double}, [](Model& model, int) {
                                model.compile(GaussNewton());
                                model.train({.iterations = 40});
                              });
  EXPECT_NEAR(whole.predict(Points::Constant(1, 1, 2)).item<double>(), std::exp(-2), 1e-5);
}

TEST(Marching, HandsOnFewerPointsOnlyAfterAWindowThatWasEasyForAllOutputs) {
  const auto handed_on = [](double first_error, double second_error) {
    const detail::SolvedWindow window{
        {0, 1, compiled().network()},
        {.estimate = {.own_errors = Eigen::Array2d(first_error, second_error)}},
        {900, 300, 150}};
    const auto [interior, boundary, initial] = window.counts_for_next();
    return std::vector{interior, boundary, initial};
  };
  EXPECT_EQ(handed_on(1e-9, 1e-7), (std::vector<std::int64_t>{600, 200, 100}));
  EXPECT_EQ(handed_on(1e-9, 1e-4), (std::vector<std::int64_t>{900, 300, 150}));
}

}  // namespace
}  // namespace pinn::test
