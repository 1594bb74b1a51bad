#include <cstdint>
#include <string>
#include <vector>

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <pinn/geometry/hypercube.hpp>

namespace {

namespace py = pybind11;
using pinn::Geometry;

using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

template <bool (Geometry::*Test)(const pinn::Point&, double) const>
Flags test_rows(const Geometry& geometry, const pinn::Points& points, double epsilon) {
  Flags flags(points.rows());
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    flags[i] = (geometry.*Test)(points.row(i), epsilon);
  }
  return flags;
}

template <pinn::Region Where>
pinn::Points sample(const Geometry& geometry, std::int64_t total, const std::string& sequence,
                    std::uint64_t seed) {
  return geometry.sample(
      Where, {.total = total, .sequence = pinn::sequence_named(sequence), .seed = seed});
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using Corner = const std::vector<double>&;
  module.attr("__version__") = PINN_VERSION;
  py::class_<Geometry>(module, "Geometry")
      .def_property_readonly("dim", &Geometry::dim)
      .def("inside", test_rows<&Geometry::inside>)
      .def("on_boundary", test_rows<&Geometry::on_boundary>)
      .def("sample_interior", sample<pinn::Region::interior>)
      .def("sample_boundary", sample<pinn::Region::boundary>);
  module.def("hypercube", [](Corner a, Corner b) -> Geometry { return pinn::Hypercube(a, b); });
  module.def("rectangle", [](Corner a, Corner b) -> Geometry { return pinn::Rectangle(a, b); });
}
