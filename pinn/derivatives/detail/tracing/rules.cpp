#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>
#include <numeric>

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/arange.h>
#include <ATen/record_function.h>
#include <c10/core/GradMode.h>

#include <pinn/derivatives/detail/tracing/elementwise.hpp>
#include <pinn/derivatives/detail/tracing/rules.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>

namespace pinn::detail {
namespace {

using Values = std::span<const Expr>;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string_view plain_name(std::string_view name) {
  if (!name.starts_with("aten::")) return {};
  name.remove_prefix(name.find("::") + 2);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

/// On booleans, the bitwise operators are the logical ones.
std::string_view logical_name(std::string_view name) {
  if (name == "bitwise_and") return "logical_and";
  if (name == "bitwise_or") return "logical_or";
  return name == "bitwise_not" ? "logical_not" : name;
}

c10::OperatorHandle operator_of(const at::RecordFunction& record) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(record.name(), record.overload_name());
}

Expr sum(Values values) { return std::accumulate(values.begin() + 1, values.end(), values[0]); }

Expr product(Values values) {
  return std::accumulate(values.begin() + 1, values.end(), values[0], std::multiplies());
}

Expr mean(Values values) {
  return sum(values) / values[0].like(static_cast<double>(values.size()));
}

/// Returns the Euclidean norm, whose derivative at the origin is 0, as in LibTorch.
Expr length(Values values) {
  const Expr zero = values[0].like(0);
  const Expr squares = std::inner_product(values.begin(), values.end(), values.begin(), zero);
  return select(equal(squares, zero), zero, apply(Op::sqrt, squares));
}

Sizes axes_in(const c10::IValue& argument) {
  if (argument.isInt()) return {argument.toInt()};
  return argument.isNone() ? Sizes{} : argument.toIntVector();
}

}  // namespace

Call::Call(const at::RecordFunction& record, const Shadows& shadows)
    : record_(record),
      shadows_(shadows),
      name_(plain_name(record.name())),
      arguments_(record.inputs().data(), record.inputs().size()) {}

bool Call::follows_any(std::span<const c10::IValue> arguments) const {
  return std::ranges::any_of(arguments, [&](const auto& value) { return shadows_.follows(value); });
}

bool Call::matters() const {
  const bool takes_only_shape =
      is_one_of(name_, {"zeros_like", "ones_like", "full_like", "empty_like", "new_zeros",
                        "new_ones", "new_full", "new_empty", "result_type"});
  return !takes_only_shape && follows_any(arguments_);
}

bool Call::is_composite() const {
  return operator_of(record_).hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
}

bool Call::writes_in_place() const { return operator_of(record_).schema().is_mutable(); }

bool Call::selects() const { return operator_of(record_).hasTag(at::Tag::dynamic_output_shape); }

const char* Call::escape() const {
  const auto is_cut_off = [&](const c10::IValue& value) {
    return shadows_.is_cut_off(value) || shadows_.hides_gradient(value);
  };
  if (!c10::GradMode::is_enabled() || std::ranges::any_of(arguments_, is_cut_off) ||
      (passes_detached() && writes_in_place())) {
    return detaches;
  }
  // Python's `tolist` and `numpy` call this just before they read.
  return name_ == "resolve_neg" ? "reads a tensor's memory" : nullptr;
}

bool Call::passes_detached() const {
  return name_ == "detach" || shadows_.is_detached(arguments_.front());
}

bool Call::slices_past(std::int64_t rows) const {
  if (name_ != "slice" || arguments_[1].toInt() != 0) return false;
  const Tensor& tensor = arguments_[0].toTensor();
  const auto is_past = [&](const c10::IValue& bound) {
    const std::int64_t row = bound.isInt() ? bound.toInt() : 0;
    return row < -rows || (row > rows && row < std::numeric_limits<int>::max());
  };
  return tensor.dim() > 0 && tensor.size(0) == rows &&
         (is_past(arguments_[2]) || is_past(arguments_[3]));
}

std::optional<Array> Call::result() const {
  for (const auto rule : {&Call::elementwise, &Call::assignment, &Call::reduction,
                          &Call::matrix_product, &Call::rearrangement}) {
    if (auto array = (this->*rule)()) return array;
  }
  return {};
}

Array Call::operand(std::size_t position) const {
  const c10::IValue& argument = arguments_[position];
  if (argument.isNone() || (argument.isTensor() && !argument.toTensor().defined())) return {};
  if (argument.isTensor()) return shadows_.read(argument.toTensor());
  return {.cells = {{.value = shadows_.graph().constant(argument.toScalar().toDouble())}}};
}

std::optional<Array> Call::elementwise() const {
  const c10::IValue& first = arguments_.front();
  const bool on_booleans = first.isTensor() && first.toTensor().scalar_type() == at::kBool;
  const Elementwise* rule = find_elementwise(on_booleans ? logical_name(name_) : name_);
  // A string picks a variant, such as a rounding mode.
  const auto picks_variant = [](const c10::IValue& argument) {
    return argument.isString() && argument.toStringView() != "none";
  };
  if (rule == nullptr || std::ssize(arguments_) < rule->arity ||
      std::ranges::any_of(arguments_, picks_variant)) {
    return {};
  }
  std::vector<Array> operands(rule->arity);
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = operand(i);
  return map(operands, rule->formula);
}

/// The rule for copy, fill and zero, which must not read the target, as it may be uninitialised.
std::optional<Array> Call::assignment() const {
  if (!is_one_of(name_, {"copy", "fill", "zero"})) return {};
  const Array zero{.cells = {{.value = shadows_.graph().constant(0)}}};
  return broadcast(name_ == "zero" ? zero : operand(1), arguments_[0].toTensor().sizes().vec());
}

std::optional<Array> Call::reduction() const {
  if (is_one_of(name_, {"norm", "linalg_vector_norm"})) {
    if (arguments_.size() < 4 || operand(1).cells[0].value != shadows_.graph().constant(2)) {
      return {};
    }
    return reduce(operand(0), axes_in(arguments_[2]), length);
  }
  if (!is_one_of(name_, {"sum", "mean", "prod"})) return {};
  const Sizes axes = arguments_.size() >= 4 ? axes_in(arguments_[1]) : Sizes{};
  if (name_ == "prod") return reduce(operand(0), axes, product);
  return reduce(operand(0), axes, name_ == "sum" ? sum : mean);
}

std::optional<Array> Call::matrix_product() const {
  if (!is_one_of(name_, {"mm", "bmm", "mv", "addmm"})) return {};
  const std::size_t first = name_ == "addmm" ? 1 : 0;
  std::array factors{operand(first), operand(first + 1)};
  auto& [left, right] = factors;
  if (name_ == "mv") right.sizes.push_back(1);
  left.sizes.push_back(1);                       // (rows, inner, 1)
  right.sizes.insert(right.sizes.end() - 2, 1);  // (1, inner, columns)
  Array result = reduce(map(factors, product), {-2}, sum);
  if (name_ != "addmm") return result;
  result.sizes.erase(result.sizes.end() - 2);
  return map(std::array{operand(0), operand(3), result, operand(4)},
             [](Values a) { return a[0] * a[1] + a[2] * a[3]; });
}

/// The rule for operators that only move elements about. Running such an operator on the elements'
/// indices shows where each goes.
std::optional<Array> Call::rearrangement() const {
  if (!is_one_of(name_,
                 {"cat", "stack", "index", "index_select", "gather", "flip", "roll", "repeat"}) ||
      follows_any(arguments_.subspan(1)) || writes_in_place()) {
    return {};
  }
  std::vector<Cell> pool;
  const auto numbered = [&](const Tensor& tensor) {
    const auto first = std::ssize(pool);
    std::ranges::copy(shadows_.read(tensor).cells, std::back_inserter(pool));
    return at::arange(first, std::ssize(pool), at::kLong).view(tensor.sizes());
  };
  std::vector<c10::IValue> stack(arguments_.begin(), arguments_.end());
  if (stack[0].isTensor()) {
    stack[0] = numbered(stack[0].toTensor());
  } else {
    std::vector<Tensor> tensors = stack[0].toTensorVector();
    std::ranges::transform(tensors, tensors.begin(), numbered);
    stack[0] = tensors;
  }
  operator_of(record_).callBoxed(stack);
  const Tensor numbers = stack[0].toTensor().contiguous();
  Array result{.sizes = numbers.sizes().vec(), .cells = std::vector<Cell>(numbers.numel())};
  std::ranges::transform(std::span(numbers.const_data_ptr<std::int64_t>(), result.cells.size()),
                         result.cells.begin(), [&](auto number) { return pool[number]; });
  return result;
}

}  // namespace pinn::detail
