// STL lists each triangle's corners in full. Its stored normals are often wrong, and go unused.
#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/readers.hpp>
#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {
namespace {

constexpr std::size_t header_size = 80;
constexpr std::size_t record_size = 50;

/// Many binary files start with "solid" too. But the top byte of their count is zero, or else some
/// byte of their first records, and text has no zero.
bool is_binary(std::string_view bytes) {
  return bytes.substr(0, 1000).find('\0') != std::string_view::npos;
}

/// Makes a facet of the last three vertices.
void add_facet(Surface& surface, int label, Place place) {
  const auto end = static_cast<int>(surface.vertices.size());
  surface.facets.push_back({.corners{end - 3, end - 2, end - 1}, .label = label, .place = place});
}

Surface read_binary(Scanner in) {
  in.set_binary(std::endian::little);
  in.take(header_size, "a header of 80 bytes");
  const auto count = in.raw<std::uint32_t>("the number of triangles");
  if (const std::size_t room = in.remaining() / record_size; count != room) {
    in.fail(fmt::format("the header declares {} triangles, but the file holds {}{}", count, room,
                        count > room ? "; is it truncated?" : ""));
  }
  Surface surface;
  for (std::uint32_t i = 0; i < count; ++i) {
    in.take(3 * sizeof(float), "a normal");
    const Place place = in.place();
    for (int corner = 0; corner < 3; ++corner) surface.vertices.push_back(in.raw_point<float>());
    in.take(2, "an attribute");
    add_facet(surface, 0, place);
  }
  return surface;
}

/// Reads the rest of a facet, after the word "facet".
void read_facet(Scanner& in, Surface& surface, int label) {
  const Place place = in.place();
  while (in.has_word() && !same_word(Scanner(in).word(), "outer")) {
    const std::string_view word = in.word();  // part of the normal, perhaps "1.#IND" or missing
    if (same_word(word, "vertex")) in.fail_expecting("\"outer loop\"", word);
  }
  in.expect("outer");
  in.expect("loop");
  for (int corner = 0; corner < 3; ++corner) {
    in.expect("vertex");
    surface.vertices.push_back(in.point());
  }
  in.expect("endloop");
  in.expect("endfacet");
  add_facet(surface, label, place);
}

void read_solid(Scanner& in, Surface& surface) {
  in.expect("solid");
  const std::string name(in.rest_of_line());
  const int label = name.empty() ? 0 : surface.labels.label_of({name});
  for (;;) {
    in.has_word();
    const std::string_view word = in.word();
    if (same_word(word, "endsolid")) break;
    if (!same_word(word, "facet")) in.fail_expecting(R"("facet" or "endsolid")", word);
    read_facet(in, surface, label);
  }
  in.rest_of_line();
}

Surface read_text(Scanner in) {
  Surface surface;
  do read_solid(in, surface);
  while (in.has_word());
  return surface;
}

}  // namespace

Contents read_stl(std::string_view bytes) {
  Contents contents{.surface = (is_binary(bytes) ? read_binary : read_text)(Scanner(bytes))};
  contents.info.element_count = std::ssize(contents.surface.facets);
  return contents;
}

}  // namespace pinn::detail::mesh
