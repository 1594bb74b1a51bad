#include <utility>

#include <pinn/detail/support/random.hpp>
#include <pinn/geometry/detail/mesh/cover.hpp>

namespace pinn::detail::mesh {

Cover::Cover(const Solid& solid)
    : dim_(solid.surface.dim),
      sides_(solid.tree.box().upper - solid.tree.box().lower),
      centres_{solid.tree.box().lower + 0.5 * sides_} {
  constexpr std::size_t many = 1 << 15;
  while (4 * solid.volume < measure() && centres_.size() < many) refine(solid);
}

void Cover::refine(const Solid& solid) {
  const auto axis = std::ranges::max_element(sides_) - sides_.begin();
  sides_[axis] /= 2;
  Vec3 step{};
  step[axis] = sides_[axis] / 2;
  const double radius = 0.501 * norm(sides_);
  for (const Vec3& parent : std::exchange(centres_, {})) {
    for (const Vec3& centre : {parent - step, parent + step}) {
      if (solid.tree.comes_within(centre, radius) || solid.contains(centre)) {
        centres_.push_back(centre);
      }
    }
  }
}

Vec3 Cover::sides() const {
  return {sides_[0] * static_cast<double>(centres_.size()), sides_[1], sides_[2]};
}

double Cover::measure() const { return sides()[0] * sides_[1] * (dim_ == 3 ? sides_[2] : 1); }

Vec3 Cover::point_at(Vec3 u) const {
  u[0] *= static_cast<double>(centres_.size());
  const std::size_t box = std::min(static_cast<std::size_t>(u[0]), centres_.size() - 1);
  Vec3 x = centres_[box];
  for (int axis = 0; axis < dim_; ++axis) {
    // Each box has a shift of its own, or a coarse grid could miss a thin wall in all of them.
    const double shifted = u[axis] + RandomKey(box)[axis].uniform();
    x[axis] += (shifted - std::floor(shifted) - 0.5) * sides_[axis];
  }
  return x;
}

}  // namespace pinn::detail::mesh
