#include <map>
#include <string>
#include <thread>

#include <gtest/gtest.h>

#include "geometry/properties.hpp"
#include "geometry/specimens.hpp"

namespace pinn::test {
namespace {

using Maker = Geometry (*)(Site);

const std::map<std::string, Maker>& makers() {
  static const std::map<std::string, Maker> makers{
      {"Rectangle", [](Site at) -> Geometry { return Rectangle(at({0, 0}), at({1, 0.4})); }},
      {"Disk", [](Site at) -> Geometry { return Disk(at({0, 0}), at.size / 2); }},
      {"Ellipse", [](Site at) -> Geometry { return Ellipse(at({0, 0}), at.size, at.size / 5, 1); }},
      {"Triangle",
       [](Site at) -> Geometry { return Triangle(at({0, 0}), at({0.2, 1}), at({1, 0})); }},
      {"Polygon",
       [](Site at) -> Geometry {
         return Polygon({at({0, 0}), at({0.5, 0}), at({1, 0}), at({1, 0.5}), at({0.5, 0.5}),
                         at({0.5, 1}), at({0, 1})});
       }},
      {"StarShaped",
       [](Site at) -> Geometry {
         return StarShaped(at({0, 0}), at.size, {0, at.size / 10}, {0, 0, 0, 0, at.size / 4});
       }},
      {"Cuboid", [](Site at) -> Geometry { return Cuboid(at({0, 0, 0}), at({1, 0.5, 0.7})); }},
      {"Sphere", [](Site at) -> Geometry { return Sphere(at({0, 0, 0}), at.size); }},
      {"Cylinder",
       [](Site at) -> Geometry { return Cylinder(at({0, 0, 0}), at({1, 0.5, 0.2}), at.size / 3); }},
      {"Hypersphere4", [](Site at) -> Geometry { return Hypersphere(at({0, 0, 0, 0}), at.size); }},
      {"Hypersphere5",
       [](Site at) -> Geometry { return Hypersphere(at({0, 0, 0, 0, 0}), at.size); }},
      {"Hypercube4",
       [](Site at) -> Geometry { return Hypercube(at({0, 0, 0, 0}), at({1, 0.5, 1, 0.7})); }},
      {"MovedPlate",
       [](Site at) {
         const Geometry plate = Rectangle({0, 0}, {1, 1}) - Rectangle({0.3, 0}, {0.6, 0.4});
         return plate.rotated(0.4).scaled(at.size).translated(at({0, 0}));
       }},
      {"MovedPipe", [](Site at) {
         const Geometry pipe =
             Cylinder({0, 0, 0}, {0, 0, 1}, 0.5) - Cylinder({0, 0, 0}, {0, 0, 1}, 0.3);
         return pipe.rotated_about({1, 2, 3}, 0.4).scaled(at.size).translated(at({0, 0, 0}));
       }}};
  return makers;
}

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const auto& [name, maker] : makers()) names.push_back(name);
  return names;
}

class EveryShape : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, EveryShape, testing::ValuesIn(shape_names()),
                         [](const auto& test) { return test.param; });

TEST_P(EveryShape, HasThePropertiesAtAnySizeAndPlace) {
  for (std::size_t i = 0; i < sites.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "site " << i);
    const Geometry shape = makers().at(GetParam())(sites[i]);
    expect_properties(shape, {.total = 63, .sequence = all_sequences[i]});
    for (const Sequence sequence : all_sequences) {
      EXPECT_TRUE(samples_lie_where_they_claim(shape, {.total = 15, .sequence = sequence}));
    }
  }
}

void expect_properties_of_trees(int dim, unsigned count) {
  for (unsigned seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const Geometry tree = Forest(seed, sites[seed % 6]).tree(dim, 2 + static_cast<int>(seed % 5));
    expect_properties(tree, {.total = 63, .sequence = all_sequences[(seed + seed / 6) % 6]});
  }
}

TEST(RandomTrees, HaveThePropertiesInThePlane) { expect_properties_of_trees(2, 36); }

TEST(RandomTrees, HaveThePropertiesInSpace) { expect_properties_of_trees(3, 12); }

TEST(ManyDimensions, ABallAndABoxWorkInAHundred) {
  for (const Site at : sites) {
    const auto origin = at(std::vector(100, 0.0));
    for (const Geometry& shape : std::initializer_list<Geometry>{
             Hypersphere(origin, at.size), Hypercube(origin, at(std::vector(100, 1.0)))}) {
      for (const Sequence sequence : all_sequences) {
        EXPECT_TRUE(samples_lie_where_they_claim(shape, {.total = 5, .sequence = sequence}));
      }
      EXPECT_TRUE(normals_point_out(shape));
      EXPECT_TRUE(shards_unite(shape, Region::boundary, {.total = 20}, 3));
    }
  }
}

TEST(ManyDimensions, ABallHasTheRightMoments) {
  const Hypersphere ball(std::vector(100, 0.0), 1);
  const Points x = ball.sample(Region::interior, {2000, Sequence::pseudo});
  const Vector variances = x.array().square().colwise().mean();
  EXPECT_NEAR(variances.sum(), 100.0 / 102, 2e-3);
  EXPECT_LT((102 * variances.array() - 1).abs().maxCoeff(), 0.15);
  EXPECT_NEAR(x.array().pow(4).mean() * 102 * 104, 3, 0.1);
}

TEST(Threads, ShareOneShape) {
  const Geometry shape = Forest(3, {}).tree(3, 3).named("all");
  std::vector<Points> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Points& result : results) {
      threads.emplace_back([&] { result = shape.sample("all", {50}); });
    }
  }
  for (const Points& result : results) EXPECT_EQ(result, shape.sample("all", {50}));
}

}  // namespace
}  // namespace pinn::test
