#include <functional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/shells.hpp>
#include <pinn/geometry/detail/mesh/weld.hpp>

namespace pinn::detail::mesh {
namespace {

/// Where facets meet: an edge of a triangle, or an end of a segment (then low == high).
struct Joint {
  int low;
  int high;
  int facet;
  /// Two facets that are wound alike pass their joint in opposite directions.
  bool forward;

  friend auto operator<=>(const Joint&, const Joint&) = default;
};

/// A joint, and how many facets have it.
struct Meeting {
  Joint first;
  Joint last;
  int facets;
};

std::vector<Joint> sorted_joints(const Surface& surface) {
  std::vector<Joint> joints;
  for (int facet = 0; facet < std::ssize(surface.facets); ++facet) {
    const auto& corners = surface.facets[facet].corners;
    for (int i = 0; i < surface.dim; ++i) {
      const int from = corners[i];
      const int to = surface.dim == 2 ? from : corners[(i + 1) % 3];
      const bool forward = surface.dim == 2 ? i == 0 : from < to;
      joints.push_back({std::min(from, to), std::max(from, to), facet, forward});
    }
  }
  std::ranges::sort(joints);
  return joints;
}

std::vector<Meeting> meetings_of(const Surface& surface) {
  std::vector<Meeting> meetings;
  for (const Joint& joint : sorted_joints(surface)) {
    if (meetings.empty() || meetings.back().first.low != joint.low ||
        meetings.back().first.high != joint.high) {
      meetings.push_back({.first = joint, .facets = 0});
    }
    meetings.back().last = joint;
    ++meetings.back().facets;
  }
  return meetings;
}

void weld_corners(Surface& surface, const std::vector<int>& chosen, double tolerance) {
  const std::vector<int> replacements = weld(surface.vertices, chosen, tolerance);
  for (Facet& facet : surface.facets) {
    for (int& corner : facet.corners) corner = replacements[corner];
  }
  std::erase_if(surface.facets, [&](const Facet& facet) {
    const auto [a, b, c] = facet.corners;
    return a == b || (surface.dim == 3 && (b == c || c == a));
  });
  if (surface.facets.empty()) throw std::invalid_argument("every face is collapsed to a line");
}

std::string describe(const Surface& surface, const Joint& joint) {
  const Vec3& a = surface.vertices[joint.low];
  const Vec3& b = surface.vertices[joint.high];
  if (surface.dim == 2) return fmt::format("at ({:g}, {:g})", a[0], a[1]);
  return fmt::format("from ({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g})", a[0], a[1], a[2], b[0], b[1],
                     b[2]);
}

/// Refuses the surface if any meeting `is_bad`, and points to the one that is first in the input.
void check_meetings(const Surface& surface, std::vector<Meeting> meetings,
                    bool (*is_bad)(const Meeting&), std::string_view fault,
                    std::string_view faces) {
  std::erase_if(meetings, std::not_fn(is_bad));
  if (meetings.empty()) return;
  const auto place_of = [&](const Meeting& m) { return surface.facets[m.first.facet].place; };
  const Meeting first = std::ranges::min(meetings, {}, [&](auto& m) { return place_of(m).number; });
  refuse(place_of(first),
         fmt::format("the surface is {}: {} {}{} {}, the first {}", fault, meetings.size(),
                     surface.dim == 2 ? "corner" : "edge", meetings.size() == 1 ? " has" : "s have",
                     faces, describe(surface, first.first)));
}

bool is_open(const Meeting& meeting) { return meeting.facets == 1; }
bool is_crowded(const Meeting& meeting) { return meeting.facets > 2; }

struct Neighbour {
  int facet = -1;
  bool wound_alike = true;
};

/// Returns the neighbours of each facet. A segment has only two, and leaves the last entry empty.
std::vector<std::array<Neighbour, 3>> neighbours_of(const Surface& surface) {
  const std::vector<Meeting> meetings = meetings_of(surface);
  check_meetings(surface, meetings, is_open, "open", "a face on one side only");
  check_meetings(surface, meetings, is_crowded, "not manifold", "more than two faces");
  std::vector<std::array<Neighbour, 3>> neighbours(surface.facets.size());
  const auto link = [&](const Joint& from, const Joint& to) {
    *std::ranges::find(neighbours[from.facet], -1, &Neighbour::facet) = {
        .facet = to.facet, .wound_alike = from.forward != to.forward};
  };
  for (const Meeting& meeting : meetings) {
    link(meeting.first, meeting.last);
    link(meeting.last, meeting.first);
  }
  return neighbours;
}

/// Spreads one facet's winding over its shell.
class Winder {
 public:
  explicit Winder(Surface& surface)
      : surface_(surface),
        neighbours_(neighbours_of(surface)),
        shells_(surface.facets.size(), -1),
        flipped_(surface.facets.size()) {}

  std::vector<int> wind() && {
    for (int seed = 0, shell = 0; seed < std::ssize(shells_); ++seed) {
      if (shells_[seed] < 0) settle(flood(seed, shell++));
    }
    return std::move(shells_);
  }

 private:
  /// Returns the facets of the shell.
  std::vector<int> flood(int seed, int shell) {
    std::vector<int> reached{seed};
    shells_[seed] = shell;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const auto [next, wound_alike] : neighbours_[reached[i]]) {
        if (next < 0) continue;
        const bool flipped = flipped_[reached[i]] == wound_alike;
        if (shells_[next] < 0) {
          shells_[next] = shell;
          flipped_[next] = flipped;
          reached.push_back(next);
        } else if (flipped_[next] != flipped) {
          refuse(surface_.facets[next].place, "the surface is one-sided, so it has no inside");
        }
      }
    }
    return reached;
  }

  /// Flips the facets of a shell that are wound against the majority.
  void settle(const std::vector<int>& facets) {
    const auto flips = std::ranges::count_if(facets, [&](int i) -> bool { return flipped_[i]; });
    const bool minority = 2 * flips <= std::ssize(facets);
    for (const int i : facets) {
      if (flipped_[i] == minority) flip(surface_.facets[i], surface_.dim);
    }
  }

  Surface& surface_;
  std::vector<std::array<Neighbour, 3>> neighbours_;
  std::vector<int> shells_;
  std::vector<bool> flipped_;
};

}  // namespace

void close_seams(Surface& surface) {
  if (surface.facets.empty()) throw std::invalid_argument("there are no faces");
  const Box box = surface.box();
  std::vector<int> chosen;
  for (const Facet& facet : surface.facets) {
    chosen.insert(chosen.end(), facet.corners.begin(), facet.corners.end());
  }
  weld_corners(surface, chosen, rounding_distance(box));

  chosen.clear();
  for (const Meeting& meeting : meetings_of(surface)) {
    if (is_open(meeting)) chosen.insert(chosen.end(), {meeting.first.low, meeting.first.high});
  }
  // Far from the origin, single precision may err by more than the mesh can bear.
  const double gap = std::min(1e-6 * std::max(box.size(), box.magnitude()), 1e-4 * box.size());
  if (!chosen.empty()) weld_corners(surface, chosen, std::max(gap, rounding_distance(box)));
}

std::vector<int> wind_shells(Surface& surface) { return Winder(surface).wind(); }

void flip(Facet& facet, int dim) {
  std::swap(facet.corners[0], facet.corners[1]);
  if (dim == 2) facet.corners[2] = facet.corners[1];
}

}  // namespace pinn::detail::mesh
