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

}  // namespace

const Shadows::Shadow* Shadows::find(const Tensor& tensor) const {
  if (!tensor.defined() || !tensor.has_storage()) return nullptr;
  const auto found = shadows_.find(tensor.storage().unsafeGetStorageImpl());
  return found == shadows_.end() ? nullptr : &found->second;
}

bool Shadows::follows(const c10::IValue& value) const {
  const auto is_followed = [&](const c10::IValue& item) {
    return item.isTensor() && find(item.toTensor()) != nullptr;
  };
  return value.isList() ? std::ranges::any_of(value.toListRef(), is_followed) : is_followed(value);
}

Array Shadows::read(const Tensor& tensor) const {
  if (tensor.is_complex()) throw Uncovered("uses complex numbers");
  const Shadow* shadow = find(tensor);
  const std::vector<std::int64_t> offsets = offsets_in_storage(tensor);
  Array array{.sizes = tensor.sizes().vec(), .cells = std::vector<Cell>(offsets.size())};
  Tensor numbers;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (shadow != nullptr && offsets[i] < std::ssize(shadow->cells)) {
      array.cells[i] = shadow->cells[offsets[i]];
    }
    if (array.cells[i].value.id != none) continue;
    if (!numbers.defined()) numbers = tensor.to(at::kDouble).contiguous();
    array.cells[i].value = graph_.constant(numbers.const_data_ptr<double>()[i]);
  }
  return array;
}

void Shadows::write(const Tensor& tensor, const std::vector<Cell>& cells) {
  const std::vector<std::int64_t> offsets = offsets_in_storage(tensor);
  if (offsets.size() != cells.size()) throw Uncovered("makes a tensor of an unexpected shape");
  Shadow& shadow = shadows_[tensor.storage().unsafeGetStorageImpl()];
  shadow.storage = tensor.storage();
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] >= std::ssize(shadow.cells)) shadow.cells.resize(offsets[i] + 1);
    shadow.cells[offsets[i]] = cells[i];
  }
}

}  // namespace pinn::detail
