#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/gmsh_fields.hpp>

namespace pinn::detail::mesh {

GmshFields::GmshFields(std::string_view bytes) : Scanner(bytes) {
  if (has_word() && same_word(Scanner(*this).word(), "$Comments")) skip_past("$EndComments");
  expect("$MeshFormat");
  has_word();
  const double version = real("the version");
  version_2_ = version >= 2 && version < 3;
  if (!version_2_ && version != 4.1) {
    fail(fmt::format("version {} is not read; save with -format msh41 or -format msh22", version));
  }
  binary_ = integer("0 for text or 1 for binary") != 0;
  const std::int64_t width = integer("the data size");
  if (binary_ && width != 8 && (version_2_ || width != 4)) {
    fail(fmt::format("the data size is {}, but must be 8", width));
  }
  wide_sizes_ = !version_2_ && width == 8;
  rest_of_line();
  if (binary_) read_byte_order();
  expect("$EndMeshFormat");
}

void GmshFields::read_byte_order() {
  set_binary(std::endian::little);
  const auto one = raw<std::uint32_t>("the number 1");
  if (one == 1U << 24) {
    set_binary(std::endian::big);
  } else if (one != 1) {
    fail(fmt::format("expected the number 1 in binary, but found {}", one));
  }
}

int GmshFields::int_field(std::string_view what) {
  if (binary_) return raw<std::int32_t>(what);
  has_word();
  const std::int64_t value = integer(what);
  if (!std::in_range<int>(value)) fail_expecting(what, std::to_string(value));
  return static_cast<int>(value);
}

std::int64_t GmshFields::size_field(std::string_view what) {
  if (binary_) return wide_sizes_ ? raw<std::int64_t>(what) : raw<std::uint32_t>(what);
  has_word();
  return integer(what);
}

std::int64_t GmshFields::count_field(std::string_view items) {
  return checked_count(size_field("a count"), items);
}

std::int64_t GmshFields::count_line(std::string_view items) {
  has_word();
  const std::int64_t count = checked_count(integer("a count"), items);
  rest_of_line();
  return count;
}

std::int64_t GmshFields::checked_count(std::int64_t count, std::string_view items) const {
  if (count < 0) fail(fmt::format("the file declares {} {}", count, items));
  if (std::cmp_greater(count, remaining())) {
    fail(fmt::format("the file declares {} {}, but only {} bytes follow; is it truncated?", count,
                     items, remaining()));
  }
  return count;
}

Vec3 GmshFields::point_field() {
  if (binary_) return raw_point<double>();
  has_word();
  return point();
}

void GmshFields::skip_reals(std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (binary_) {
      raw<double>("a number");
    } else {
      has_word();
      word();  // the box of an empty entity is written as numbers that overflow
    }
  }
}

void GmshFields::end_record() {
  if (!binary_ && has_word_on_line()) fail_expecting("the end of the line", word());
}

}  // namespace pinn::detail::mesh
