#pragma once

#include <cstdint>
#include <string_view>

#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {

/// Reads the values of a Gmsh file, which are the same in its text and binary forms.
class GmshFields : public Scanner {
 public:
  /// Reads the section $MeshFormat.
  explicit GmshFields(std::string_view bytes);

  [[nodiscard]] bool is_version_2() const { return version_2_; }
  [[nodiscard]] bool is_binary() const { return binary_; }

  /// Reads a field that the format calls an int.
  int int_field(std::string_view what);
  /// Reads a field that version 4.1 calls a size_t, and version 2.2 an int.
  std::int64_t size_field(std::string_view what);
  /// Reads a size that counts `items` yet to come, and refuses one over the number of bytes left.
  std::int64_t count_field(std::string_view items);
  /// Reads and checks a count like `count_field`, but from a line of text, even in a binary file.
  std::int64_t count_line(std::string_view items);
  Vec3 point_field();
  void skip_reals(std::int64_t count);
  /// Checks that nothing more is on the line, if the file is text.
  void end_record();

 private:
  void read_byte_order();
  [[nodiscard]] std::int64_t checked_count(std::int64_t count, std::string_view items) const;

  bool version_2_ = false;
  bool binary_ = false;
  bool wide_sizes_ = false;
};

}  // namespace pinn::detail::mesh
