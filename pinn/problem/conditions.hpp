// Conditions on the boundary and at the first instant. See also point_sets.hpp and integral.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <pinn/derivatives/residual.hpp>
#include <pinn/geometry/geometry.hpp>
#include <pinn/prediction/network.hpp>
#include <pinn/variable.hpp>

namespace pinn {

namespace detail {
struct ConditionParts;
}

/// Any condition, as a value: a residual, and the points that it applies to.
class Condition {
 public:
  /// The name of the condition in logs and errors.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] int dim() const;

  /// Not part of the stable interface.
  [[nodiscard]] const detail::ConditionParts& parts() const { return *parts_; }

 protected:
  explicit Condition(detail::ConditionParts parts);

 private:
  std::shared_ptr<const detail::ConditionParts> parts_;
};

/// A condition's target: a number, a variable, or a function of the points that gives shape (N, 1)
/// or (N). A function is called at every step, so it may change, and may use variables.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Value(double number);
  Value(const Variable& variable);
  template <std::invocable<const Tensor&> Function>
  Value(Function function) : field_(std::move(function)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Field& field() const { return field_; }

 private:
  Field field_;
};

struct ConditionOptions {
  /// One of the geometry's `boundary_names()`; empty means all of the boundary.
  std::string part;
  /// A predicate that picks among the candidate points; empty means all. Points on a face of a box
  /// have that face's coordinate exactly.
  Predicate where;
  /// The column of the solution that the condition constrains.
  int component = 0;
  /// If not 0, the condition draws this many points on its own geometry, which need not be the
  /// problem's. Otherwise it picks among the problem's boundary or initial points, and its anchors.
  std::int64_t num_points = 0;
  /// The condition's name, by default that of the part, or else of the kind of condition.
  std::string name;
};

/// The condition u = value on the boundary.
class DirichletBC : public Condition {
 public:
  DirichletBC(const Geometry& geometry, const Value& value, const ConditionOptions& options = {});
};

/// The condition ∂u/∂n = value, where n is the outward normal.
class NeumannBC : public Condition {
 public:
  NeumannBC(const Geometry& geometry, const Value& value, const ConditionOptions& options = {});
};

/// The condition ∂u/∂n = slope(x, u), where `slope` receives all components of u.
class RobinBC : public Condition {
 public:
  RobinBC(const Geometry& geometry, const Operator& slope, const ConditionOptions& options = {});
};

/// Any equations on the boundary: residual(x, u) = 0, or residual(x, u, n) = 0 with the outward
/// normals n (N, dim).
class OperatorBC : public Condition {
 public:
  OperatorBC(const Geometry& geometry, Residual residual, const ConditionOptions& options = {});
  OperatorBC(const Geometry& geometry, DataResidual residual, const ConditionOptions& options = {});
};

struct Periodicity {
  int axis = 0;
  /// The order of the derivative along the axis that is tied, from 0 (the values) to 4.
  int derivative = 0;
};

/// Ties each point at an end of an axis to its image at the other end. `PeriodicFeatures` do that
/// exactly, and with no term in the loss.
class PeriodicBC : public Condition {
 public:
  PeriodicBC(const Geometry& geometry, Periodicity periodicity,
             const ConditionOptions& options = {});
};

/// The equations here(x, u, n) = there(x′, u′, n′), for boundary points x and their images x′.
struct Interface {
  DataResidual here;
  DataResidual there;
  /// Maps x to x′, which must be on the boundary too. If it is empty, x′ is x: the geometry is then
  /// usually one material, and each material has its own components.
  std::function<Eigen::RowVectorXd(const Point& x)> image;
};

class InterfaceBC : public Condition {
 public:
  InterfaceBC(const Geometry& geometry, const Interface& interface,
              const ConditionOptions& options = {});
};

/// The condition u = value at the first instant.
class IC : public Condition {
 public:
  IC(const Geometry& geometry, const Value& value, const ConditionOptions& options = {});
};

/// Any equations at the first instant, such as one for the velocity.
class OperatorIC : public Condition {
 public:
  OperatorIC(const Geometry& geometry, Residual residual, const ConditionOptions& options = {});
};

struct CustomOptions {
  std::string name = "custom";
  /// Whether `pick` also gets the interior points, which each rank must then generate in full.
  bool sees_interior = false;
  /// The number of points in each row. Their residuals add up, as those of a point and its periodic
  /// image do.
  std::int64_t group = 1;
  /// Generates the points that `pick` gets, in place of the problem's, for a draw of the boundary.
  std::function<Points(const Draw& draw)> own_points;
};

/// A kind of condition of your own. Whenever the boundary is drawn, `pick` gets the problem's
/// boundary and initial points and anchors, and returns the condition's rows: a point of `dim`
/// coordinates, and then any data for `residual`.
class CustomBC : public Condition {
 public:
  CustomBC(int dim, std::function<Points(const Points& points)> pick, DataResidual residual,
           const CustomOptions& options = {});
};

}  // namespace pinn
