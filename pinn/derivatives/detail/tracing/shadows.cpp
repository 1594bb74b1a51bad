#include <algorithm>

#include <pinn/derivatives/detail/tracing/shadows.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>

namespace pinn::detail {
namespace {

std::vector<std::int64_t> offsets_in_storage(const Tensor& tensor) {
  std::vector<std::int64_t> offsets = offsets_of(tensor.sizes(), tensor.strides());
  for (std::int64_t& offset : offsets) offset += tensor.storage_offset();
  return offsets;
}

/// Whether `holds` is true of any tensor in `value`, which may be a tensor, a list of them, or
/// anything else.
template <class Predicate>
bool any_tensor(const c10::IValue& value, const Predicate& holds) {
  const auto test = [&](const c10::IValue& item) {
    return item.isTensor() && holds(item.toTensor());
  };
  return value.isList() ? std::ranges::any_of(value.toListRef(), test) : test(value);
}

}  // namespace

const Shadows::Shadow* Shadows::find(const Tensor& tensor) const {
  if (!tensor.defined() || !tensor.has_storage()) return nullptr;
  const auto found = shadows_.find(tensor.storage().unsafeGetStorageImpl());
  return found == shadows_.end() ? nullptr : &found->second;
}

bool Shadows::follows(const c10::IValue& value) const {
  return any_tensor(value, [&](const Tensor& tensor) { return find(tensor) != nullptr; });
}

/// A view shares its version counter with its base tensor, while that of `data` starts again from
/// 0.
bool Shadows::is_cut_off(const c10::IValue& value) const {
  return any_tensor(value, [&](const Tensor& tensor) {
    return find(tensor) != nullptr && tensor._version() == 0;
  });
}

void Shadows::vouch_for(const Tensor& tensor) {
  if (tensor._version() == 0) tensor.unsafeGetTensorImpl()->bump_version();
}

void Shadows::mark_detached(const c10::IValue& value) {
  any_tensor(value, [&](const Tensor& tensor) {
    detached_.emplace(tensor.unsafeGetTensorImpl(), tensor);
    return false;
  });
}

bool Shadows::is_detached(const c10::IValue& value) const {
  return any_tensor(value, [&](const Tensor& tensor) {
    return detached_.contains(tensor.unsafeGetTensorImpl());
  });
}

bool Shadows::hides_gradient(const c10::IValue& value) const {
  const auto is_trained = [&](int id) {
    return graph_.nodes()[id].op == Op::jet || graph_.nodes()[id].op == Op::variable;
  };
  return any_tensor(value, [&](const Tensor& tensor) {
    if (!is_detached(tensor)) return false;
    std::vector<int> roots;
    for (const Cell& cell : read(tensor).cells) roots.push_back(cell.value.id);
    return std::ranges::any_of(graph_.needed_for(roots), is_trained);
  });
}

Array Shadows::read(const Tensor& tensor) const {
  if (tensor.is_complex()) throw Uncovered("uses complex numbers");
  const Shadow* shadow = find(tensor);
  const std::vector<std::int64_t> offsets = offsets_in_storage(tensor);
  Array array{.sizes = tensor.sizes().vec(), .cells = std::vector<Cell>(offsets.size())};
  const bool detached = is_detached(tensor);
  Tensor numbers;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (shadow != nullptr && offsets[i] < std::ssize(shadow->cells)) {
      array.cells[i] = shadow->cells[offsets[i]];
      array.cells[i].is_detached |= detached;
    }
    if (array.cells[i].value.id != none) continue;
    if (!numbers.defined()) numbers = tensor.to(at::kCPU, at::kDouble).contiguous();
    array.cells[i].value = graph_.constant(numbers.const_data_ptr<double>()[i]);
  }
  return array;
}

void Shadows::write(const Tensor& tensor, const std::vector<Cell>& cells) {
  const std::vector<std::int64_t> offsets = offsets_in_storage(tensor);
  if (offsets.size() != cells.size()) throw Uncovered("makes a tensor of an unexpected shape");
  Shadow& shadow = shadows_[tensor.storage().unsafeGetStorageImpl()];
  shadow.storage = tensor.storage();
  vouch_for(tensor);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] >= std::ssize(shadow.cells)) shadow.cells.resize(offsets[i] + 1);
    shadow.cells[offsets[i]] = cells[i];
  }
}

}  // namespace pinn::detail
