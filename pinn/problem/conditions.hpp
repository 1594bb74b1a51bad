#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <pinn/derivatives/residual.hpp>
#include <pinn/geometry/geometry.hpp>

namespace pinn {

using Predicate = std::function<bool(const Point& x)>;

namespace detail {
struct Observations {
  /// A point, then its value.
  Points rows;
  std::int64_t batch_size = 0;
};
}  // namespace detail

/// Any condition, as a value: a residual that applies to some of the problem's boundary points, or
/// to points of its own.
class Condition {
 public:
  /// What logs and errors call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int dim() const;
  /// Whether it applies to this boundary point of the problem.
  [[nodiscard]] bool applies_to(const Point& x) const;
  [[nodiscard]] const Residual& residual() const { return residual_; }

  /// Not part of the stable interface. Null unless it has points of its own.
  [[nodiscard]] const detail::Observations* observations() const { return observations_.get(); }

 protected:
  Condition(std::string name, Geometry geometry, Predicate where, Residual residual);
  Condition(std::string name, detail::Observations observations, Residual residual);

 private:
  std::string name_;
  std::optional<Geometry> geometry_;
  Predicate where_;
  std::shared_ptr<const detail::Observations> observations_;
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

struct PointSetOptions {
  /// The column of the solution that was observed.
  int component = 0;
  /// Points in each step, over all ranks; 0 is all of them.
  std::int64_t batch_size = 0;
  std::string name = "data";
};

/// Holds the solution to data: `values` has a row with one number for each row of `points`.
class PointSetBC : public Condition {
 public:
  PointSetBC(const Points& points, const Points& values, const PointSetOptions& options = {});
};

}  // namespace pinn
