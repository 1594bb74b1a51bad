#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/warnings.hpp>

namespace pinn::detail {
namespace {

using Texts = std::vector<std::string>;

void look_for_strays(const Points& rows, const Geometry& geometry, const std::string& what,
                     Texts& warnings) {
  std::vector<Eigen::Index> strays;
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    const Point x = rows.row(i).head(geometry.dim());
    if (!geometry.inside(x, std::numeric_limits<float>::epsilon())) strays.push_back(i);
  }
  if (strays.empty()) return;
  warnings.push_back(fmt::format(
      "{} of the {} {} lie outside the geometry; the first is {}, in row {}", strays.size(),
      rows.rows(), what, text_of(rows.row(strays[0]).head(geometry.dim())), strays[0]));
}

}  // namespace

Texts warnings_of(const Replica& replica, const Loss& loss) {
  Texts warnings;
  const Texts& trained = replica.context.trained;
  for (const std::string& name : loss.used_variables()) {
    if (std::ranges::count(trained, name) > 0) continue;
    warnings.push_back(fmt::format(
        "the variable \"{}\" is used but was not handed to compile, so it is not trained", name));
  }
  for (const std::string& name : trained) {
    if (loss.used_variables().contains(name)) continue;
    warnings.push_back(
        fmt::format("the variable \"{}\" was handed to compile but is not used", name));
  }
  const PDE& problem = replica.problem;
  look_for_strays(problem.options().anchors, problem.geometry(), "anchors", warnings);
  for (const Condition& condition : problem.conditions()) {
    if (!condition.parts().observed) continue;
    look_for_strays(condition.parts().rows, problem.geometry(),
                    fmt::format("points of \"{}\"", condition.name()), warnings);
  }
  return warnings;
}

}  // namespace pinn::detail
