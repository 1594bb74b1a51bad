#include <algorithm>
#include <stdexcept>

#include <hdf5.h>

#include <pinn/io/detail/hdf5.hpp>

namespace pinn::detail {
namespace {

constexpr const char* failure = "HDF5 could not write a file; is the disk full?";

void check(std::int64_t status) {
  if (status < 0) throw std::runtime_error(failure);
}

hid_t create(const std::filesystem::path& path) {
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), failure);
  // Nobody else has this file, and many cluster file systems have no locks.
  check(H5Pset_file_locking(*access, false, true));
  // From 1.10 on, the file's own structure has checksums too.
  check(H5Pset_libver_bounds(*access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access);
}

hid_t type_of(const Tensor& values) {
  if (values.scalar_type() == at::kFloat) return H5T_NATIVE_FLOAT;
  if (values.scalar_type() == at::kDouble) return H5T_NATIVE_DOUBLE;
  return values.scalar_type() == at::kLong ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT8;
}

hid_t list_of(std::size_t size) {
  const hsize_t length = size;
  return H5Screate_simple(1, &length, nullptr);
}

void set_attribute(hid_t file, const std::string& name, hid_t type, const Hdf5Id& space,
                   const void* values) {
  const Hdf5Id attribute(H5Acreate2(file, name.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT),
                         failure);
  if (H5Sget_simple_extent_npoints(*space) > 0) check(H5Awrite(*attribute, type, values));
}

/// Of fixed length, since variable-length strings lie outside the checksums.
void set_strings(hid_t file, const std::string& name, const Hdf5Id& space,
                 const std::vector<std::string>& texts) {
  std::size_t length = 1;
  for (const std::string& text : texts) length = std::max(length, text.size());
  std::string packed;
  for (const std::string& text : texts) packed += text + std::string(length - text.size(), '\0');
  const Hdf5Id type(H5Tcopy(H5T_C_S1), failure);
  check(H5Tset_size(*type, length));
  check(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  check(H5Tset_cset(*type, H5T_CSET_UTF8));
  set_attribute(file, name, *type, space, packed.data());
}

}  // namespace

Hdf5Writer::Hdf5Writer(const std::filesystem::path& path, const std::string& format,
                       std::int64_t version)
    : target_(path), file_(create(target_.temporary()), failure) {
  set_text("format", format);
  set_integer("format_version", version);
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
  const Hdf5Id dataset(H5Dcreate2(*file_, name.c_str(), type_of(values), *space, H5P_DEFAULT,
                                  *creation, H5P_DEFAULT),
                       failure);
  check(
      H5Dwrite(*dataset, type_of(values), H5S_ALL, H5S_ALL, H5P_DEFAULT, packed.const_data_ptr()));
}

void Hdf5Writer::commit() {
  check(H5Fflush(*file_, H5F_SCOPE_GLOBAL));
  if (!file_.close()) throw std::runtime_error(failure);
  target_.commit();
}

}  // namespace pinn::detail
