// What ATen's operators do to formulas.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <ATen/core/ivalue.h>

#include <pinn/derivatives/detail/tracing/shadows.hpp>

namespace at {
struct RecordFunction;
}

namespace pinn::detail {

/// An operator that is about to run.
class Call {
 public:
  Call(const at::RecordFunction& record, const Shadows& shadows);

  /// Whether the operator's result depends on the values of a tensor that is being followed.
  [[nodiscard]] bool matters() const;
  /// Returns the formulas of the operator's result, if it has a rule. May throw `Uncovered`.
  [[nodiscard]] std::optional<Array> result() const;
  /// Whether the operator only calls other operators, so that following those is enough.
  [[nodiscard]] bool is_composite() const;
  [[nodiscard]] bool writes_in_place() const;
  /// Whether the shape of the operator's result depends on values, as that of a masked subset does.
  [[nodiscard]] bool selects() const;
  /// Returns how the operator takes numbers out of autograd's sight, or null if it does not. The
  /// text completes a sentence that starts with "it".
  [[nodiscard]] const char* escape() const;
  /// Whether the operator is `detach` or has a detached first argument, as a view of one does.
  [[nodiscard]] bool passes_detached() const;
  /// Whether the operator slices a tensor of `rows` rows at a row that only a larger one would
  /// have.
  [[nodiscard]] bool slices_past(std::int64_t rows) const;

 private:
  [[nodiscard]] bool follows_any(std::span<const c10::IValue> arguments) const;
  [[nodiscard]] Array operand(std::size_t position) const;
  [[nodiscard]] std::optional<Array> elementwise() const;
  [[nodiscard]] std::optional<Array> assignment() const;
  [[nodiscard]] std::optional<Array> reduction() const;
  [[nodiscard]] std::optional<Array> matrix_product() const;
  [[nodiscard]] std::optional<Array> rearrangement() const;

  const at::RecordFunction& record_;
  const Shadows& shadows_;
  /// The operator's name, without "aten::" or the "_" of an in-place form.
  std::string_view name_;
  std::span<const c10::IValue> arguments_;
};

}  // namespace pinn::detail
