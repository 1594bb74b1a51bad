#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <hdf5.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/hdf5.hpp>

namespace pinn::detail {
namespace {

constexpr const char* failure = "HDF5 could not put a file together in memory";

void check(std::int64_t status) {
  if (status < 0) throw std::runtime_error(failure);
}

/// Returns callbacks that make HDF5 keep its file in `image`, which outlasts the closing that
/// completes the file.
H5FD_file_image_callbacks_t callbacks_for(std::string& image) {
  static constexpr auto resize = [](void* text, std::size_t size) noexcept -> void* {
    auto& bytes = *static_cast<std::string*>(text);
    return attempt([&] { bytes.resize(size); }) ? nullptr : bytes.data();
  };
  return {
      .image_malloc = [](std::size_t size, auto, void* text) { return resize(text, size); },
      .image_realloc = [](void*, std::size_t size, auto, void* text) { return resize(text, size); },
      .image_free = [](void*, auto, void*) { return 0; },
      .udata_copy = [](void* text) { return text; },
      .udata_free = [](void*) { return 0; },
      .udata = &image};
}

hid_t create(std::string& image) {
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), failure);
  H5FD_file_image_callbacks_t callbacks = callbacks_for(image);
  check(H5Pset_fapl_core(*access, /*increment=*/512, /*backing_store=*/false));
  check(H5Pset_file_image_callbacks(*access, &callbacks));
  // From HDF5 1.10 on, the file's own structure has checksums too.
  check(H5Pset_libver_bounds(*access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  // HDF5 looks for a file of this name all the same, so it is one that cannot exist.
  const std::string name = fmt::format("/dev/null/{}", fmt::ptr(&image));
  return H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access);
}

hid_t list_of(std::size_t size) {
  const hsize_t length = size;
  return H5Screate_simple(1, &length, nullptr);
}

void set_attribute(hid_t file, const std::string& name, hid_t type, const Hdf5Id& space,
                   const void* values) {
  const std::size_t slash = name.rfind('/');
  const std::string group = slash == std::string::npos ? "." : name.substr(0, slash);
  const Hdf5Id attribute(H5Acreate_by_name(file, group.c_str(), name.substr(slash + 1).c_str(),
                                           type, *space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                         failure);
  if (H5Sget_simple_extent_npoints(*space) > 0) check(H5Awrite(*attribute, type, values));
}

/// Writes an attribute of fixed-length strings, as variable-length ones lie outside the checksums.
void set_strings(hid_t file, const std::string& name, const Hdf5Id& space,
                 const std::vector<std::string>& texts) {
  std::size_t length = 1;
  for (const std::string& text : texts) length = std::max(length, text.size());
  std::string packed;
  for (const std::string& text : texts) packed += text + std::string(length - text.size(), '\0');
  const Hdf5Id type(H5Tcopy(H5T_C_S1), failure);
  check(H5Tset_size(*type, length));
  check(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  // VTK reads only strings that say they are ASCII.
  const bool is_ascii = std::ranges::all_of(packed, [](unsigned char c) { return c < 128; });
  check(H5Tset_cset(*type, is_ascii ? H5T_CSET_ASCII : H5T_CSET_UTF8));
  set_attribute(file, name, *type, space, packed.data());
}

}  // namespace

std::string hdf5_version() {
  return fmt::format("HDF5 {}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

std::int64_t hdf5_type_of(const Tensor& values) {
  if (values.scalar_type() == at::kFloat) return H5T_NATIVE_FLOAT;
  if (values.scalar_type() == at::kDouble) return H5T_NATIVE_DOUBLE;
  return values.scalar_type() == at::kLong ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT8;
}

Hdf5Writer::Hdf5Writer(std::filesystem::path path, Format format)
    : path_(std::move(path)), file_(create(image_), failure) {
  set_text("format", format.name);
  set_integer("format_version", format.version);
}

void Hdf5Writer::add_group(const std::string& name) {
  const Hdf5Id group(H5Gcreate2(*file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                     failure);
}

void Hdf5Writer::set_text(const std::string& name, const std::string& text) {
  set_strings(*file_, name, {H5Screate(H5S_SCALAR), failure}, {text});
}

void Hdf5Writer::set_texts(const std::string& name, const std::vector<std::string>& texts) {
  set_strings(*file_, name, {list_of(texts.size()), failure}, texts);
}

void Hdf5Writer::set_integer(const std::string& name, std::int64_t value) {
  set_attribute(*file_, name, H5T_NATIVE_INT64, {H5Screate(H5S_SCALAR), failure}, &value);
}

void Hdf5Writer::set_integers(const std::string& name, const std::vector<std::int64_t>& values) {
  set_attribute(*file_, name, H5T_NATIVE_INT64, {list_of(values.size()), failure}, values.data());
}

void Hdf5Writer::add_array(const std::string& name, const Tensor& values) {
  const Tensor packed = values.contiguous();
  std::vector<hsize_t> sizes(values.sizes().begin(), values.sizes().end());
  const int rank = static_cast<int>(sizes.size());
  const Hdf5Id space(H5Screate_simple(rank, sizes.data(), nullptr), failure);
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE), failure);
  check(H5Pset_obj_track_times(*creation, false));
  if (values.numel() > 0) {
    const hsize_t row = values.numel() / sizes[0];
    sizes[0] = std::clamp<hsize_t>((1 << 20) / row, 1, sizes[0]);
    check(H5Pset_chunk(*creation, rank, sizes.data()));
    check(H5Pset_fletcher32(*creation));
  }
  const Hdf5Id dataset(H5Dcreate2(*file_, name.c_str(), hdf5_type_of(values), *space, H5P_DEFAULT,
                                  *creation, H5P_DEFAULT),
                       failure);
  check(H5Dwrite(*dataset, hdf5_type_of(values), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                 packed.const_data_ptr()));
}

void Hdf5Writer::commit(Seal seal) {
  if (!file_.close()) throw std::runtime_error(failure);
  if (seal == Seal::yes) image_ += seal_for(image_);
  write_atomically(path_, image_);
}

}  // namespace pinn::detail
