#pragma once

#include <unordered_map>
#include <vector>

#include <ATen/core/ivalue.h>

#include <pinn/derivatives/detail/tracing/array.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// The formula behind each number in the tensors being followed. It is kept by storage, so views
/// of any kind, and writes through them, need no rules of their own.
class Shadows {
 public:
  explicit Shadows(Graph& graph) : graph_(graph) {}

  [[nodiscard]] Graph& graph() const { return graph_; }
  /// Whether `value` is a tensor that has formulas, or a list with one.
  [[nodiscard]] bool follows(const c10::IValue& value) const;
  /// Whether `value` reaches formulas without autograd's knowledge, as Python's `tensor.data` does.
  [[nodiscard]] bool is_cut_off(const c10::IValue& value) const;
  /// Tells `is_cut_off` that an operator has made this tensor.
  static void vouch_for(const Tensor& tensor);
  /// Tells `read` that these tensors come from `detach`, or are views of one that does.
  void mark_detached(const c10::IValue& value);
  [[nodiscard]] bool is_detached(const c10::IValue& value) const;
  /// Whether `value` is detached but depends on weights or variables, which formulas cannot
  /// express.
  [[nodiscard]] bool hides_gradient(const c10::IValue& value) const;
  /// Returns the formulas of a tensor. Elements that were never written are constants, with their
  /// current values.
  [[nodiscard]] Array read(const Tensor& tensor) const;
  void write(const Tensor& tensor, const std::vector<Cell>& cells);

 private:
  struct Shadow {
    /// The storage, which is held so that its address is not reused.
    c10::Storage storage;
    std::vector<Cell> cells;
  };

  [[nodiscard]] const Shadow* find(const Tensor& tensor) const;

  Graph& graph_;
  std::unordered_map<const c10::StorageImpl*, Shadow> shadows_;
  /// The detached tensors, which are held so that their addresses are not reused.
  std::unordered_map<const c10::TensorImpl*, Tensor> detached_;
};

}  // namespace pinn::detail
