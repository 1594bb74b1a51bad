#pragma once

#include <functional>
#include <string>

#include <pinn/derivatives/residual.hpp>
#include <pinn/geometry/geometry.hpp>

namespace pinn {

using Predicate = std::function<bool(const Point& x)>;

/// Any condition, as a value: a residual that applies to some of the problem's boundary points.
class Condition {
 public:
  /// What logs and errors call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] bool applies_to(const Point& x) const;
  [[nodiscard]] const Residual& residual() const { return residual_; }

 protected:
  Condition(std::string name, Geometry geometry, Predicate where, Residual residual);

 private:
  std::string name_;
  Geometry geometry_;
  Predicate where_;
  Residual residual_;
};

struct DirichletOptions {
  /// Picks points of the geometry's boundary; empty means all. Points on a face of a box have that
  /// face's coordinate exactly.
  Predicate where;
  /// The column of the solution that is held.
  int component = 0;
  std::string name = "dirichlet";
};

/// Holds the solution at `value` on the boundary of `geometry`.
class DirichletBC : public Condition {
 public:
  DirichletBC(const Geometry& geometry, double value, const DirichletOptions& options = {});
  /// `value` gives shape (N, 1) or (N). It is called at every step, so it may change.
  DirichletBC(const Geometry& geometry, Field value, const DirichletOptions& options = {});
};

}  // namespace pinn
