#include <stdexcept>

#include <pinn/detail/tensors.hpp>
#include <pinn/io/detail/hdf5.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/io/detail/points_file.hpp>
#include <pinn/io/files.hpp>

namespace pinn {

Network load(const std::filesystem::path& path, const Transforms& transforms) {
  return detail::naming_file(
      path, [&] { return detail::read_network(detail::open_model(path), transforms); });
}

Network load_like(const std::filesystem::path& path, const FNN& fnn) {
  return detail::naming_file(
      path, [&] { return detail::read_network_like(fnn, detail::open_model(path)); });
}

void save(const std::filesystem::path& path, const Network& network, const Geometry& geometry) {
  detail::Hdf5Writer file(path, detail::model_format);
  detail::add_network(file, network, geometry);
  file.commit();
}

Points read_columns(const std::filesystem::path& path, const std::vector<std::string>& names) {
  if (names.empty()) throw std::invalid_argument("read_columns needs at least one name");
  return detail::to_points(detail::read_points(path, {}, names));
}

}  // namespace pinn
