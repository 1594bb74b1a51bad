#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/io/detail/header.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

using Texts = std::vector<std::string>;

/// Cuts `line` at each gap of which `is_cut` approves, given the name so far, the gap and the rest.
template <class Predicate>
Texts cut(std::string_view line, const Predicate& is_cut) {
  Texts names(1);
  for (line = trimmed(line); !line.empty();) {
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    const std::string_view rest = trimmed(line.substr(end));
    const std::string_view gap = line.substr(end, line.size() - end - rest.size());
    names.back() += line.substr(0, end);
    line = rest;
    if (rest.empty()) break;
    if (is_cut(names.back(), gap, rest)) {
      names.emplace_back();
    } else {
      names.back() += ' ';
    }
  }
  return names;
}

bool is_open(std::string_view name) {
  const auto count = [&](char c) { return std::ranges::count(name, c); };
  return name.ends_with('@') || count('(') + count('[') > count(')') + count(']');
}

/// Trims a name, lowers its case, and drops a leading %, which marks headers as well as comments.
std::string folded(std::string_view name) {
  return lower_case(trimmed(name.substr(name.starts_with('%') ? 1 : 0)));
}

/// Folds a name without its unit, or the time or parameters that COMSOL adds after an @.
std::string without_unit(std::string_view name) {
  return folded(name.substr(0, name.find_first_of("([@")));
}

}  // namespace

Texts names_in(std::string_view line, std::size_t width) {
  const auto after_unit = [](std::string_view name, std::string_view, std::string_view rest) {
    return !is_open(name) && rest.find_first_of("([@") != 0;
  };
  const auto at_wide_gap = [](std::string_view, std::string_view gap, std::string_view) {
    return gap != " ";
  };
  for (const Texts& names : {cut(line, after_unit), cut(line, at_wide_gap)}) {
    if (names.size() == width) return names;
  }
  return {};
}

std::optional<std::size_t> place_of(const std::string& name, const Texts& present) {
  if (std::ranges::count(present, name) == 1) {
    return std::ranges::find(present, name) - present.begin();
  }
  const std::string wanted = folded(name);
  for (const auto form : {folded, without_unit}) {
    const auto count = std::ranges::count(present, wanted, form);
    if (count > 1) throw std::runtime_error(fmt::format("has \"{}\" more than once", name));
    if (count == 1) return std::ranges::find(present, wanted, form) - present.begin();
  }
  return {};
}

Texts usual_names(int dim, const Texts& present) {
  Texts letters{"x", "y", "z"};
  letters.resize(std::min(dim, 3));
  std::vector<Texts> sets{letters};
  // pinn's own output numbers its columns with the first stem, and ParaView with the others.
  for (const std::string_view stem : std::array{"x", "Points:", "Points_"}) {
    Texts& numbered = sets.emplace_back(dim);
    for (int axis = 0; axis < dim; ++axis) numbered[axis] = fmt::format("{}{}", stem, axis);
  }
  const auto is_present = [&](const std::string& name) {
    return place_of(name, present).has_value();
  };
  for (const Texts& names : sets) {
    if (std::ssize(names) == dim && std::ranges::all_of(names, is_present)) return names;
  }
  return {};
}

}  // namespace pinn::detail
