#pragma once

#include <map>
#include <vector>

#include <pinn/geometry/detail/mesh/strips.hpp>
#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail::mesh {

/// A solid as a shape. The facets with one label make one face.
class MeshShape final : public Shape {
 public:
  explicit MeshShape(Solid solid);

  [[nodiscard]] std::vector<FaceName> face_names() const;

  [[nodiscard]] bool contains(const Point& x) const override;
  [[nodiscard]] std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override;
  [[nodiscard]] double signed_distance(const Point& x) const override;
  [[nodiscard]] Atlas interior() const override;
  [[nodiscard]] Atlas boundary() const override;
  [[nodiscard]] double volume() const override { return solid_.volume; }
  [[nodiscard]] double support(const Point& direction) const override;

 private:
  MeshShape(Solid&& solid, std::map<int, int> face_of_label);

  [[nodiscard]] Chart chart_of(const Strip& strip) const;

  Solid solid_;
  std::map<int, int> face_of_label_;
  std::vector<Strip> strips_;
};

}  // namespace pinn::detail::mesh
