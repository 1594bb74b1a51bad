// Wavefront's OBJ format. Only the vertices, the faces and their names are read.
#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/polygon.hpp>
#include <pinn/geometry/detail/mesh/readers.hpp>
#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {
namespace {

class ObjReader {
 public:
  explicit ObjReader(std::string_view bytes) : in_(bytes) {}

  Surface read() && {
    while (in_.has_word()) read_statement();
    for (const Face& face : faces_) add(face);
    return std::move(surface_);
  }

 private:
  /// Faces wait for the end of the file, since they may use vertices that follow them.
  struct Face {
    std::vector<std::int64_t> numbers;
    int label = 0;
    Place place;
  };

  void read_statement() {
    const std::string_view keyword = in_.word();
    if (same_word(keyword, "v")) surface_.vertices.push_back(in_.point());  // colours may follow
    if (same_word(keyword, "f")) read_face();
    if (same_word(keyword, "g")) start_groups();
    if (same_word(keyword, "surf")) in_.fail("free-form surfaces are not read; export polygons");
    const std::string_view rest = in_.rest_of_line();
    if (same_word(keyword, "o")) start_object(std::string(rest));
  }

  void start_object(const std::string& name) {
    object_ = label_ = name.empty() ? 0 : surface_.labels.label_of({name});
  }

  void start_groups() {
    Labels::NameSet names = surface_.labels.names_of(object_);
    while (in_.has_word_on_line()) names.emplace(in_.word());
    label_ = surface_.labels.label_of(names);
  }

  void read_face() {
    Face face{.label = label_, .place = in_.place()};
    while (face.numbers.size() < 3 || in_.has_word_on_line()) face.numbers.push_back(read_corner());
    faces_.push_back(std::move(face));
  }

  /// A corner is v, v/vt, v//vn or v/vt/vn. Vertices count from 1, or back from the latest.
  std::int64_t read_corner() {
    const std::string_view word = in_.word();
    const std::int64_t number =
        in_.integer_in(word.substr(0, word.find('/', 1)), "a vertex number");
    const std::int64_t count = std::ssize(surface_.vertices);
    if (number == 0) in_.fail("the face uses vertex 0, but vertices count from 1");
    if (number < -count) {
      in_.fail(fmt::format("the face uses vertex {}, but only {} come before it", number, count));
    }
    return number > 0 ? number : count + 1 + number;
  }

  void add(const Face& face) {
    std::vector<int> corners;
    for (const std::int64_t number : face.numbers) {
      if (number > std::ssize(surface_.vertices)) {
        refuse(face.place, fmt::format("the face uses vertex {}, but the file has only {}", number,
                                       surface_.vertices.size()));
      }
      corners.push_back(static_cast<int>(number - 1));
    }
    add_polygon(surface_, std::move(corners), face.label, face.place);
  }

  Scanner in_;
  Surface surface_;
  std::vector<Face> faces_;
  int object_ = 0;
  int label_ = 0;
};

}  // namespace

Contents read_obj(std::string_view bytes) {
  Contents contents{.surface = ObjReader(bytes).read()};
  contents.info.element_count = std::ssize(contents.surface.facets);
  return contents;
}

}  // namespace pinn::detail::mesh
