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

/// An unknown coefficient. It holds no value of its own: each model has one for it, by its name,
/// which is trained if the variable is among `CompileOptions::variables`.
class Variable {
 public:
  /// After each step, the value is put back within `bounds`.
  Variable(std::string name, double initial, VariableBounds bounds = {});

  /// Within a residual, a condition, a transform or an operator: the value that the model has now,
  /// as a tensor with no dimensions. Anywhere else it throws; ask `Model::value` there.
  [[nodiscard]] Tensor operator()() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] double initial() const { return initial_; }
  [[nodiscard]] VariableBounds bounds() const { return bounds_; }

 private:
  std::string name_;
  double initial_;
  VariableBounds bounds_;
};

/// By name.
using VariableValues = std::map<std::string, double>;

}  // namespace pinn
