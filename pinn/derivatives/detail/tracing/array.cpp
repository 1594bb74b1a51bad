#include <algorithm>
#include <numeric>

#include <pinn/derivatives/detail/tracing/array.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>

namespace pinn::detail {
namespace {

std::int64_t count_of(std::span<const std::int64_t> sizes) {
  const auto count = std::reduce(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
  if (count > 1'000'000) throw Uncovered("uses a tensor of more than a million elements");
  return count;
}

/// Returns, for each element of an array of size `to`, the offset of the element that is broadcast
/// to it from an array of size `from`.
std::vector<std::int64_t> broadcast_offsets(const Sizes& from, const Sizes& to) {
  if (from.size() > to.size()) throw Uncovered("combines tensors of shapes that do not match");
  Sizes strides(to.size());
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const std::int64_t size = from[from.size() - back];
    if (size == 1) continue;
    if (size != to[to.size() - back]) {
      throw Uncovered("combines tensors of shapes that do not match");
    }
    strides[to.size() - back] = stride;
    stride *= size;
  }
  return offsets_of(to, strides);
}

Sizes common_sizes(std::span<const Array> operands) {
  Sizes sizes;
  for (const Array& operand : operands) {
    if (operand.sizes.size() > sizes.size()) {
      sizes.insert(sizes.begin(), operand.sizes.size() - sizes.size(), 1);
    }
    for (std::size_t back = 1; back <= operand.sizes.size(); ++back) {
      const std::int64_t size = operand.sizes[operand.sizes.size() - back];
      if (size != 1) sizes[sizes.size() - back] = size;
    }
  }
  return sizes;
}

/// The arguments of one element of a result.
class Arguments {
 public:
  void add(const Cell& cell) {
    const bool is_another = cell.point != none && point_ != none && cell.point != point_;
    point_ = is_another ? several : std::max(point_, cell.point);
    is_detached_ = is_detached_ || cell.is_detached;
    values_.push_back(cell.value);
  }

  [[nodiscard]] Cell apply(const ScalarFunction& function) const {
    if (values_.empty()) throw Uncovered("reduces an empty tensor");
    return {.value = function(values_), .point = point_, .is_detached = is_detached_};
  }

 private:
  std::vector<Expr> values_;
  int point_ = none;
  bool is_detached_ = false;
};

Array collect(const Sizes& sizes, const std::vector<Arguments>& groups,
              const ScalarFunction& function) {
  Array result{.sizes = sizes, .cells = std::vector<Cell>(groups.size())};
  std::ranges::transform(groups, result.cells.begin(),
                         [&](const Arguments& group) { return group.apply(function); });
  return result;
}

}  // namespace

std::vector<std::int64_t> offsets_of(std::span<const std::int64_t> sizes,
                                     std::span<const std::int64_t> strides) {
  std::vector<std::int64_t> offsets(count_of(sizes));
  for (std::int64_t element = 0; element < std::ssize(offsets); ++element) {
    std::int64_t rest = element;
    for (auto axis = std::ssize(sizes) - 1; axis >= 0; rest /= sizes[axis--]) {
      offsets[element] += rest % sizes[axis] * strides[axis];
    }
  }
  return offsets;
}

Array broadcast(const Array& array, const Sizes& sizes) {
  if (array.sizes == sizes) return array;
  const std::vector<std::int64_t> offsets = broadcast_offsets(array.sizes, sizes);
  Array result{.sizes = sizes, .cells = std::vector<Cell>(offsets.size())};
  std::ranges::transform(offsets, result.cells.begin(), [&](auto i) { return array.cells[i]; });
  return result;
}

Array map(std::span<const Array> operands, const ScalarFunction& function) {
  const Sizes sizes = common_sizes(operands);
  std::vector<Arguments> groups(count_of(sizes));
  for (const Array& operand : operands) {
    const std::vector<std::int64_t> offsets = broadcast_offsets(operand.sizes, sizes);
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i].add(operand.cells[offsets[i]]);
  }
  return collect(sizes, groups, function);
}

Array reduce(const Array& array, const Sizes& axes, const ScalarFunction& function) {
  Sizes sizes = axes.empty() ? Sizes(array.sizes.size(), 1) : array.sizes;
  for (const std::int64_t axis : axes) sizes.at(axis < 0 ? axis + std::ssize(sizes) : axis) = 1;
  std::vector<Arguments> groups(count_of(sizes));
  const std::vector<std::int64_t> group_of = broadcast_offsets(sizes, array.sizes);
  for (std::size_t i = 0; i < group_of.size(); ++i) groups[group_of[i]].add(array.cells[i]);
  return collect(sizes, groups, function);
}

}  // namespace pinn::detail
