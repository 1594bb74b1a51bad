// What users' functions may ask for without being handed it: variables, weights, the axes of space.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <pinn/detail/transfer_guard.hpp>
#include <pinn/variable.hpp>

namespace pinn::detail {

struct Context {
  /// Empty if all axes are of space.
  std::optional<int> space_dim;
  /// Of all variables that are or have been trained. For the former, they are those at `compile`.
  std::shared_ptr<VariableValues> values = std::make_shared<VariableValues>();
  /// In the order in which they follow the network's parameters.
  std::vector<std::string> trained;
  /// Collects the names that are asked for, unless null.
  std::shared_ptr<std::set<std::string>> used;
};

/// The `values` of the `trained`, as a vector.
[[nodiscard]] Tensor trained_values(const Context& context, at::ScalarType dtype);

/// While one lives, it answers on its thread, and users' tensors meet where the parameters are.
class Scope {
 public:
  /// `parameters` ends in the values of the trained variables.
  Scope(const Context& context, const Tensor& parameters);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  [[nodiscard]] static Tensor value_of(const Variable& variable);
  [[nodiscard]] static std::optional<int> space_dim();
  /// The parameters before the variables: the network's weights, or those of what stands in for it.
  /// It is undefined outside a scope.
  [[nodiscard]] static Tensor weights();
  [[nodiscard]] static bool has_lent_weights();

 private:
  const Context& context_;
  const Tensor& parameters_;
  const Scope* outer_;
  TransferGuard transfers_;
  mutable bool has_lent_weights_ = false;
};

}  // namespace pinn::detail
