#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <ATen/ops/empty.h>
#include <fmt/format.h>
#include <hdf5.h>

#include <pinn/io/detail/hdf5.hpp>

namespace pinn::detail {
namespace {

constexpr hssize_t most_in_attribute = 1 << 16;
constexpr double most_in_array = 1 << 30;

void require(bool holds, const std::string& failure) {
  if (!holds) throw std::runtime_error(failure);
}

std::string damaged(const std::string& name) {
  return fmt::format("has no readable \"{}\"; it may be damaged", name);
}

hid_t open_to_read(const std::filesystem::path& path) {
  require_readable(path);
  // Files are replaced whole, so no lock is needed, and many cluster file systems have none.
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), "cannot be opened");
  H5Pset_file_locking(*access, false, true);
  return H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
}

/// An attribute of the root, of one class of type and of bounded size.
struct Attribute {
  Attribute(hid_t file, const std::string& name, H5T_class_t kind)
      : id(H5Aopen(file, name.c_str(), H5P_DEFAULT), damaged(name)),
        type(H5Aget_type(*id), damaged(name)),
        count(H5Sget_simple_extent_npoints(*Hdf5Id(H5Aget_space(*id), damaged(name)))) {
    require(H5Tget_class(*type) == kind && count > 0 && count <= most_in_attribute &&
                H5Tget_size(*type) <= most_in_attribute,
            damaged(name));
  }

  Hdf5Id id;
  Hdf5Id type;
  hssize_t count;
};

/// Whether `name` and every group on its path are hard links, which stay within the file.
bool is_link_to_own_data(hid_t file, const std::string& name) {
  for (std::size_t end = name.find('/', 1);; end = name.find('/', end + 1)) {
    H5L_info_t link{};
    if (H5Lget_info(file, name.substr(0, end).c_str(), &link, H5P_DEFAULT) < 0) return false;
    if (link.type != H5L_TYPE_HARD || end == std::string::npos) return link.type == H5L_TYPE_HARD;
  }
}

bool is_self_contained(hid_t creation) {
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter != H5Z_FILTER_FLETCHER32 && filter != H5Z_FILTER_DEFLATE &&
        filter != H5Z_FILTER_SHUFFLE) {
      return false;
    }
  }
  return H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0;
}

std::vector<std::int64_t> sizes_of(hid_t dataset, const std::string& name) {
  const Hdf5Id space(H5Dget_space(dataset), damaged(name));
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(*space), 0));
  require(H5Sget_simple_extent_dims(*space, sizes.data(), nullptr) >= 0, damaged(name));
  double count = 1;
  for (const hsize_t size : sizes) count *= static_cast<double>(size);
  // Deflate shrinks data by a factor of 1,032 at most; anything smaller was never written.
  const double most_stored = 1032.0 * static_cast<double>(H5Dget_storage_size(dataset));
  require(count <= std::min(most_in_array, most_stored), damaged(name));
  return {sizes.begin(), sizes.end()};
}

}  // namespace

Hdf5Id::Hdf5Id(std::int64_t id, const std::string& failure) : id_(id) { require(id >= 0, failure); }

Hdf5Id::~Hdf5Id() { close(); }

bool Hdf5Id::close() { return id_ < 0 || H5Idec_ref(std::exchange(id_, -1)) >= 0; }

Hdf5Silence::Hdf5Silence() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &stream_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Silence::~Hdf5Silence() {
  if (holds_) H5Eset_auto2(H5E_DEFAULT, printer_, stream_);
}

void require_readable(const std::filesystem::path& path) {
  std::error_code error;
  require(std::filesystem::exists(path, error), "does not exist");
  require(std::filesystem::is_regular_file(path, error), "is not a file");
  require(std::ifstream(path).is_open(), "may not be read");
}

bool is_hdf5(const std::filesystem::path& path) {
  const Hdf5Silence silence;
  return H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path, std::initializer_list<Format> formats)
    : file_(open_to_read(path), "is not an HDF5 file, or is cut short or damaged") {
  if (formats.size() == 0) return;
  const std::string name = has_attribute("format") ? text("format") : "";
  const auto* format = std::ranges::find(formats, name, &Format::name);
  require(format != formats.end(), fmt::format("is not a {}", formats.begin()->name));
  const std::int64_t version = integer("format_version");
  require(version >= 1, damaged("format_version"));
  require(version <= format->version,
          fmt::format("has format version {}, but this pinn reads up to {}; upgrade pinn", version,
                      format->version));
}

bool Hdf5Reader::has_attribute(const std::string& name) const {
  return H5Aexists(*file_, name.c_str()) != 0;  // if that fails, so will reading it
}

std::vector<std::string> Hdf5Reader::names() const {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  require(H5Literate(*file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names) >= 0, "is damaged");
  return names;
}

std::string Hdf5Reader::text(const std::string& name) const {
  const Attribute attribute(*file_, name, H5T_STRING);
  require(attribute.count == 1, damaged(name));
  if (H5Tis_variable_str(*attribute.type) > 0) {  // h5py writes variable-length strings
    char* characters = nullptr;
    require(H5Aread(*attribute.id, *attribute.type, static_cast<void*>(&characters)) >= 0,
            damaged(name));
    std::string text = characters != nullptr ? characters : "";
    H5free_memory(characters);
    return text;
  }
  std::string text(H5Tget_size(*attribute.type), '\0');
  require(H5Aread(*attribute.id, *attribute.type, text.data()) >= 0, damaged(name));
  return text.substr(0, text.find('\0'));
}

std::vector<std::int64_t> Hdf5Reader::integers(const std::string& name) const {
  const Attribute attribute(*file_, name, H5T_INTEGER);
  std::vector<std::int64_t> values(attribute.count);
  require(H5Aread(*attribute.id, H5T_NATIVE_INT64, values.data()) >= 0, damaged(name));
  return values;
}

std::int64_t Hdf5Reader::integer(const std::string& name) const {
  const std::vector<std::int64_t> values = integers(name);
  require(values.size() == 1, damaged(name));
  return values.front();
}

Tensor Hdf5Reader::array(const std::string& name) const {
  Tensor values = numbers(name);
  require(values.is_floating_point() && values.numel() > 0, damaged(name));
  return values;
}

Tensor Hdf5Reader::numbers(const std::string& name) const {
  require(is_link_to_own_data(*file_, name), damaged(name));
  const Hdf5Id dataset(H5Dopen2(*file_, name.c_str(), H5P_DEFAULT), damaged(name));
  require(is_self_contained(*Hdf5Id(H5Dget_create_plist(*dataset), damaged(name))),
          fmt::format("keeps \"{}\" in another file or behind a filter plug-in", name));
  const Hdf5Id type(H5Dget_type(*dataset), damaged(name));
  const H5T_class_t kind = H5Tget_class(*type);
  require(kind == H5T_FLOAT || kind == H5T_INTEGER, fmt::format("has no numbers in \"{}\"", name));
  const at::ScalarType real = H5Tget_size(*type) > sizeof(float) ? at::kDouble : at::kFloat;
  Tensor values = at::empty(sizes_of(*dataset, name), kind == H5T_INTEGER ? at::kLong : real);
  require(values.numel() == 0 || H5Dread(*dataset, hdf5_type_of(values), H5S_ALL, H5S_ALL,
                                         H5P_DEFAULT, values.data_ptr()) >= 0,
          damaged(name));
  return values;
}

}  // namespace pinn::detail
