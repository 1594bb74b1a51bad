#pragma once

#include <limits>
#include <map>
#include <string>

#include <pinn/tensor.hpp>

namespace pinn {

struct VariableBounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// An unknown coefficient. A Variable holds no value of its own: each model keeps a value under the
/// variable's name, and trains it if the variable is among `CompileOptions::variables`.
class Variable {
 public:
  /// After each step, the value is put back within `bounds`.
  Variable(std::string name, double initial, VariableBounds bounds = {});

  /// Returns the model's current value of the variable, as a tensor with no dimensions. Throws
  /// outside a residual, a condition, a transform or an operator; use `Model::value` there.
  [[nodiscard]] Tensor operator()() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] double initial() const { return initial_; }
  [[nodiscard]] VariableBounds bounds() const { return bounds_; }

 private:
  std::string name_;
  double initial_;
  VariableBounds bounds_;
};

/// The values of variables, keyed by their names.
using VariableValues = std::map<std::string, double>;

}  // namespace pinn
