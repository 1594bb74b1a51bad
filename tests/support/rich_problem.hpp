// One inverse problem that has every kind of condition, on a network with every built-in part.
#pragma once

#include "support/problems.hpp"

namespace pinn::test {

inline Variable rate() { return {"rate", 0.5, {.lower = 0.45}}; }
inline Variable level() { return {"level", 0}; }

inline Geometry plate() { return square() - Disk({0.5, 0.5}, 0.2).named("hole"); }
inline Geometry plate_in_time() { return GeometryXTime(plate(), TimeDomain(0, 1)); }

inline std::vector<Condition> every_condition() {
  const Geometry domain = plate_in_time();
  const auto second = [](auto&, auto& u) { return column(u, 1); };
  const auto flux = [](auto& x, auto& u, auto& n) { return (jacobian(u, x) * n).sum(1, true); };
  const auto swapped = [](const Point& x) { return Eigen::RowVector3d(x[1], x[0], x[2]); };
  const Points sensors = domain.sample(Region::interior, {9, Sequence::halton});
  return {DirichletBC(domain, level(), {.part = "bottom"}),
          NeumannBC(domain, bump, {.part = "hole", .component = 1, .num_points = 11}),
          RobinBC(domain, [](auto&, auto& u) { return rate()() * column(u, 1); }, {.part = "top"}),
          PeriodicBC(domain, {.axis = 0, .derivative = 1}),
          InterfaceBC(domain, {flux, flux, swapped}, {.part = "left"}),
          IC(domain, bump),
          PointSetOperatorBC(sensors, sensors.col(0), second, {.batch_size = 4}),
          IntegralBC(BoundaryIntegral(plate(), flux, {"hole", 13, {0.5}}), {0.3}),
          IntegralBC(DomainIntegral(domain, second, {.num_points = 30}), {1})};
}

inline PDE rich_problem(bool shard_conditions = false) {
  const auto residual = [](const Tensor& x, const Tensor& u, const Tensor& source) -> Residuals {
    return {jacobian(u, x, 0, 2) - rate()() * laplacian(u, x) - source,
            column(u, 1) - jacobian(laplacian(u, x), x, 0, 0) / 9};
  };
  return {plate_in_time(),
          residual,
          every_condition(),
          {.num_domain = 31,
           .num_boundary = 40,
           .num_initial = 7,
           .shard_conditions = shard_conditions,
           .anchors = Points{{0.1, 0, 0.3}, {0.1, 0.1, 0.1}},
           .auxiliary = [](const Points& x) -> Points { return x.col(1).array().sqrt(); }}};
}

inline FNN rich_net() {
  return PFNN({3, 7, {6, 5}, 2}, "tanh",
              {.periodic = {{.axis = 1, .period = 3}},
               .fourier = {.sigmas = {0.5, 1}, .count = 3},
               .factors = {{}, plate_in_time().distance_factor({"left"})}});
}

inline Model rich_model(const Runtime& runtime, Engine engine = Engine::taylor,
                        const PDE& problem = rich_problem()) {
  Model model(runtime, problem, rich_net(), quiet_double);
  model.compile({.lr = 1e-2, .decay = {.steps = 20, .rate = 0.5}},
                {.engine = engine, .variables = {rate(), level()}});
  return model;
}

inline TrainOptions rich_run(std::int64_t iterations, Adaptive method = Adaptive::rad) {
  return {.iterations = iterations,
          .callbacks = {Resampler{.period = 7, .boundary = true}},
          .refinement = {.method = method, .period = 5, .count = 4}};
}

/// The weights, then the variables.
inline Tensor unknowns(const Model& model) {
  const Tensor all = weights(model);
  return at::cat(
      {all, all.new_full({1}, model.value(rate())), all.new_full({1}, model.value(level()))});
}

}  // namespace pinn::test
