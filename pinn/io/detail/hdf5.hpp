// As much of HDF5 as pinn's files use: attributes of the root, and checksummed arrays.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <pinn/io/detail/atomic_file.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// Owns an HDF5 identifier.
class Hdf5Id {
 public:
  /// Throws `std::runtime_error(failure)` if `id` reports an error.
  Hdf5Id(std::int64_t id, const std::string& failure);
  ~Hdf5Id();
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;

  [[nodiscard]] std::int64_t operator*() const { return id_; }
  /// Returns whether that succeeded, which the destructor cannot.
  bool close();

 private:
  std::int64_t id_;
};

/// Writes a file, which takes its place at `commit`. Its root has the attributes `format` and
/// `format_version`.
class Hdf5Writer {
 public:
  Hdf5Writer(const std::filesystem::path& path, const std::string& format, std::int64_t version);

  void set_text(const std::string& name, const std::string& text);
  void set_texts(const std::string& name, const std::vector<std::string>& texts);
  void set_integer(const std::string& name, std::int64_t value);
  void set_integers(const std::string& name, const std::vector<std::int64_t>& values);
  /// Of float32, float64, int64 or booleans.
  void add_array(const std::string& name, const Tensor& values);

  void commit();

 private:
  AtomicFile target_;
  Hdf5Id file_;
};

/// Throws `std::runtime_error`, with a message that goes on from the file's name. It reads only
/// the file itself: no links to others, and no filter plug-ins.
class Hdf5Reader {
 public:
  /// Checks that the file is of this `format`, in a version from 1 to `newest`.
  Hdf5Reader(const std::filesystem::path& path, const std::string& format, std::int64_t newest);

  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::int64_t integer(const std::string& name) const;
  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& name) const;
  /// A float32 or float64 array of at most 2^30 values.
  [[nodiscard]] Tensor array(const std::string& name) const;

 private:
  /// Keeps HDF5 from printing errors while it lives.
  class Silence {
   public:
    Silence();
    ~Silence();
    Silence(const Silence&) = delete;
    Silence& operator=(const Silence&) = delete;

   private:
    int (*printer_)(std::int64_t, void*) = nullptr;
    void* stream_ = nullptr;
  };

  Silence silence_;
  Hdf5Id file_;
};

}  // namespace pinn::detail
