// The subset of HDF5 that pinn's files use: attributes, groups and checksummed arrays.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <pinn/io/detail/atomic_file.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// A kind of file, and its newest version.
struct Format {
  const char* name;
  std::int64_t version;
};

/// Owns an HDF5 identifier.
class Hdf5Id {
 public:
  /// Throws `std::runtime_error(failure)` if `id` reports an error.
  Hdf5Id(std::int64_t id, const std::string& failure);
  ~Hdf5Id();
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Hdf5Id& operator=(Hdf5Id&&) = delete;

  [[nodiscard]] std::int64_t operator*() const { return id_; }
  /// Closes the identifier and returns whether that succeeded, which the destructor cannot report.
  bool close();

 private:
  std::int64_t id_;
};

/// Keeps HDF5 from printing errors while it lives.
class Hdf5Silence {
 public:
  Hdf5Silence();
  ~Hdf5Silence();
  Hdf5Silence(Hdf5Silence&& other) noexcept
      : printer_(other.printer_),
        stream_(other.stream_),
        holds_(std::exchange(other.holds_, false)) {}
  Hdf5Silence& operator=(Hdf5Silence&&) = delete;

 private:
  int (*printer_)(std::int64_t, void*) = nullptr;
  void* stream_ = nullptr;
  bool holds_ = true;
};

enum class Seal : bool { no, yes };

/// Builds a file in memory, as HDF5 does not recover from a full disk, and writes it at `commit`.
/// Its root has the attributes `format` and `format_version`.
class Hdf5Writer {
 public:
  Hdf5Writer(std::filesystem::path path, Format format);
  Hdf5Writer(Hdf5Writer&&) = delete;

  /// Adds a group. Later names may be paths into it.
  void add_group(const std::string& name);
  void set_text(const std::string& name, const std::string& text);
  void set_texts(const std::string& name, const std::vector<std::string>& texts);
  void set_integer(const std::string& name, std::int64_t value);
  void set_integers(const std::string& name, const std::vector<std::int64_t>& values);
  /// Adds an array of float32, float64, int64 or booleans.
  void add_array(const std::string& name, const Tensor& values);

  void commit(Seal seal = Seal::no);

 private:
  std::filesystem::path path_;
  std::string image_;
  Hdf5Id file_;
};

/// Reads an HDF5 file, and only the file itself: no links to others, and no filter plug-ins. Errors
/// are `std::runtime_error`, with a message that is worded to follow the file's name.
class Hdf5Reader {
 public:
  /// Checks that the file is of one of the `formats`, if any are given, and not too new.
  Hdf5Reader(const std::filesystem::path& path, std::initializer_list<Format> formats);

  /// Returns the names of the arrays and groups at the root.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has_attribute(const std::string& name) const;

  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::int64_t integer(const std::string& name) const;
  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& name) const;
  /// Reads a float32 or float64 array of 1 to 2^30 values.
  [[nodiscard]] Tensor array(const std::string& name) const;
  /// Reads an array of at most 2^30 values, which may be empty, or hold integers, returned as
  /// int64.
  [[nodiscard]] Tensor numbers(const std::string& name) const;

 private:
  Hdf5Silence silence_;
  Hdf5Id file_;
};

[[nodiscard]] std::string hdf5_version();
/// Returns the HDF5 type of the tensor's numbers in memory.
[[nodiscard]] std::int64_t hdf5_type_of(const Tensor& values);
/// Throws unless `path` is a readable file. The message is worded to follow the file's name.
void require_readable(const std::filesystem::path& path);
[[nodiscard]] bool is_hdf5(const std::filesystem::path& path);

/// Returns what `read` does, and puts the file's name before the message of a `runtime_error`.
template <class Read>
auto naming_file(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path.string() + ' ' + error.what());
  }
}

}  // namespace pinn::detail
