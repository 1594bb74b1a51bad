#pragma once

#include <cstdint>
#include <string_view>

#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {

/// The values of a Gmsh file, which are the same in its text and binary forms.
class GmshFields : public Scanner {
 public:
  /// Reads the section $MeshFormat.
  explicit GmshFields(std::string_view bytes);

  [[nodiscard]] bool is_version_2() const { return version_2_; }
  [[nodiscard]] bool is_binary() const { return binary_; }

  /// What the format calls an int.
  int int_field(std::string_view what);
  /// What version 4.1 calls a size_t, and version 2.2 an int.
  std::int64_t size_field(std::string_view what);
  /// A size that counts `items` yet to come, so at most the bytes that are left.
  std::int64_t count_field(std::string_view items);
  /// The same, where binary files have a line of text too.
  std::int64_t count_line(std::string_view items);
  Vec3 point_field();
  void skip_reals(std::int64_t count);
  /// In text, nothing more may be on the line.
  void end_record();

 private:
  void read_byte_order();
  [[nodiscard]] std::int64_t checked_count(std::int64_t count, std::string_view items) const;

  bool version_2_ = false;
  bool binary_ = false;
  bool wide_sizes_ = false;
};

}  // namespace pinn::detail::mesh
