#include <pinn/geometry/detail/mesh/voxels.hpp>

namespace pinn::detail::mesh {

Voxels::Voxels(const Solid& solid) : bounds_(solid.tree.box()) {
  const int dim = solid.surface.dim;
  const Vec3 sides = bounds_.upper - bounds_.lower;
  const double cells = std::clamp(16.0 * std::ssize(solid.surface.facets), 0x1p10, 0x1p22);
  const double step = std::pow(sides[0] * sides[1] * (dim == 3 ? sides[2] : 1) / cells, 1.0 / dim);
  for (int axis = 0; axis < dim; ++axis) {
    counts_[axis] = static_cast<int>(std::clamp(sides[axis] / step, 1.0, std::sqrt(cells)));
    density_[axis] = counts_[axis] / sides[axis];
  }

  const std::vector<int> boxes = count_boxes(solid.tree);
  states_.assign(boxes.size(), State::mixed);
  for (int i = 0; i < std::ssize(boxes); ++i) {
    if (boxes[i] > 0) continue;
    if (i % counts_[0] > 0 && boxes[i - 1] == 0) {
      states_[i] = states_[i - 1];
    } else {
      states_[i] = solid.contains(centre_of(i)) ? State::inside : State::outside;
    }
  }
}

/// How many facets' boxes meet each cell. A box adds ±1 at its corners, and running sums along the
/// axes fill it in, so a large box costs no more than a small one.
std::vector<int> Voxels::count_boxes(const Tree& tree) const {
  std::vector<int> sums(counts_[0] * counts_[1] * counts_[2]);
  for (const Tree::Entry& entry : tree.entries()) {
    const GridCell first = cell_at(entry.simplex.box().lower);
    const GridCell last = cell_at(entry.simplex.box().upper);
    for (int corner = 0; corner < 8; ++corner) {
      GridCell cell = first;
      int sign = 1;
      for (int axis = 0; axis < 3; ++axis) {
        if ((corner >> axis & 1) == 0) continue;
        cell[axis] = last[axis] + 1;
        sign = cell[axis] < counts_[axis] ? -sign : 0;
      }
      if (sign != 0) sums[index_of(cell)] += sign;
    }
  }
  for (int axis = 0, stride = 1; axis < 3; stride *= counts_[axis++]) {
    for (int i = 0; i < std::ssize(sums); ++i) {
      if (i / stride % counts_[axis] > 0) sums[i] += sums[i - stride];
    }
  }
  return sums;
}

Voxels::State Voxels::state_at(const Vec3& x) const {
  return bounds_.meets({.lower = x, .upper = x}) ? states_[index_of(cell_at(x))] : State::outside;
}

Voxels::GridCell Voxels::cell_at(const Vec3& x) const {
  GridCell cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto steps = static_cast<int>((x[axis] - bounds_.lower[axis]) * density_[axis]);
    cell[axis] = std::min(steps, counts_[axis] - 1);
  }
  return cell;
}

Vec3 Voxels::centre_of(int index) const {
  Vec3 x{};
  for (int axis = 0; axis < 3; index /= counts_[axis++]) {
    const double fraction = (index % counts_[axis] + 0.5) / counts_[axis];
    x[axis] = std::lerp(bounds_.lower[axis], bounds_.upper[axis], fraction);
  }
  return x;
}

int Voxels::index_of(const GridCell& cell) const {
  return cell[0] + counts_[0] * (cell[1] + counts_[1] * cell[2]);
}

}  // namespace pinn::detail::mesh
