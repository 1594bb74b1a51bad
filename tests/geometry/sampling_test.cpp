#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include <pinn/geometry/hypercube.hpp>

#include "support/errors.hpp"

namespace pinn {
namespace {

constexpr std::array regions{Region::interior, Region::boundary};

Hypercube random_box(std::mt19937& random) {
  std::uniform_real_distribution<double> uniform(0.1, 3);
  std::vector<double> lower(1 + random() % 5);
  std::vector<double> upper = lower;
  for (std::size_t axis = 0; axis < lower.size(); ++axis) {
    lower[axis] = 10 * uniform(random) - 15;
    upper[axis] = lower[axis] + uniform(random);
  }
  return {lower, upper};
}

class EverySequence : public testing::TestWithParam<const char*> {
 protected:
  static Draw draw(std::int64_t total, std::uint64_t round = 0) {
    return {.total = total, .sequence = sequence_named(GetParam()), .seed = 7, .round = round};
  }
};

INSTANTIATE_TEST_SUITE_P(, EverySequence,
                         testing::Values("pseudo", "uniform", "Halton", "Hammersley", "Sobol",
                                         "LHS"),
                         [](const auto& test) { return test.param; });

TEST_P(EverySequence, ShardsJoinIntoTheOneRankSet) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Hypercube box = random_box(random);
    const Region region = regions[trial % 2];
    const Draw points = draw(trial * 5 % 97, trial % 3);
    const int ranks = 1 + trial % 11;
    const Points whole = box.sample(region, points);
    std::int64_t done = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Points part = box.sample(region, points, shard_of(whole.rows(), rank, ranks));
      ASSERT_EQ(part, whole.middleRows(done, part.rows()));
      done += part.rows();
    }
    EXPECT_EQ(done, whole.rows());
    EXPECT_GE(done, points.total);
    EXPECT_TRUE(done == points.total || points.sequence == Sequence::grid);
  }
}

TEST_P(EverySequence, PointsLieWhereTheyShould) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const Hypercube box = random_box(random);
    const Region region = regions[trial % 2];
    const Points points = box.sample(region, draw(100, trial % 3));
    for (const auto point : points.rowwise()) {
      ASSERT_TRUE(box.inside(point));
      ASSERT_EQ(box.on_boundary(point, 0), region == Region::boundary);
    }
  }
}

TEST_P(EverySequence, ResamplingMovesEveryPoint) {
  const Rectangle square({0, 0}, {1, 1});
  for (const Region region : regions) {
    std::set<std::pair<double, double>> seen;
    for (int round = 0; round < 4; ++round) {
      const Points points = square.sample(region, draw(100, round));
      for (const auto point : points.rowwise()) seen.emplace(point[0], point[1]);
    }
    EXPECT_EQ(seen.size(), 400);
  }
}

TEST_P(EverySequence, IntegratesAProduct) {
  const Points points = Hypercube({0, 0, 0}, {1, 2, 3}).sample(Region::interior, draw(20'000, 1));
  EXPECT_NEAR(points.rowwise().prod().mean(), 0.75, 0.06);
  EXPECT_NEAR(points.col(0).array().square().mean(), 1.0 / 3, 0.03);
}

TEST_P(EverySequence, FacesGetPointsByTheirMeasure) {
  const Points points = Hypercube({0, 0, 0}, {1, 2, 4}).sample(Region::boundary, draw(28'000));
  const auto share = [&](int axis, double value) {
    return (points.col(axis).array() == value).cast<double>().mean();
  };
  EXPECT_NEAR(share(0, 1), 8.0 / 28, 0.01);
  EXPECT_NEAR(share(1, 0), 4.0 / 28, 0.01);
  EXPECT_NEAR(share(2, 4), 2.0 / 28, 0.01);
}

TEST_P(EverySequence, AnIntervalHasBothEnds) {
  EXPECT_EQ(Interval(0.1, 0.7).sample(Region::boundary, draw(2, 3)), (Points{{0.1}, {0.7}}));
}

TEST(Sampling, FixedSequencesStartAsInTheTextbook) {
  const auto first_three = [](Sequence sequence) {
    return Rectangle({0, 0}, {1, 1}).sample(Region::interior, {.total = 3, .sequence = sequence});
  };
  EXPECT_EQ(first_three(Sequence::halton),
            (Points{{0.5, 1.0 / 3}, {0.25, 2.0 / 3}, {0.75, 1.0 / 9}}));
  EXPECT_EQ(first_three(Sequence::hammersley), (Points{{0.5, 0.25}, {0.25, 0.5}, {0.75, 0.75}}));
  EXPECT_EQ(first_three(Sequence::sobol), (Points{{0.5, 0.5}, {0.75, 0.25}, {0.25, 0.75}}));
}

TEST(Sampling, ALatinHypercubeFillsEachStratumOnce) {
  for (const int total : {1, 2, 17, 64, 1000}) {
    const Points points = Hypercube({0, 0, 0}, {1, 1, 1})
                              .sample(Region::interior, {total, Sequence::latin_hypercube});
    for (const auto axis : points.colwise()) {
      std::set<double> strata;
      for (const double x : axis) strata.insert(std::floor(x * total));
      EXPECT_EQ(strata.size(), total);
    }
  }
}

TEST(Sampling, AGridHasSquareCells) {
  const Points points = Rectangle({0, 0}, {3, 2}).sample(Region::interior, {6, Sequence::grid});
  EXPECT_EQ(points,
            (Points{{0.5, 0.5}, {0.5, 1.5}, {1.5, 0.5}, {1.5, 1.5}, {2.5, 0.5}, {2.5, 1.5}}));
  EXPECT_EQ(Rectangle({0, 0}, {1, 1}).count(Region::interior, {3600, Sequence::grid}), 3600);
  EXPECT_EQ(Rectangle({0, 0}, {1, 1}).count(Region::boundary, {80, Sequence::grid}), 80);
}

TEST(Sampling, SeedsGiveDifferentRandomPoints) {
  const Interval line(0, 1);
  for (const Sequence sequence : {Sequence::pseudo, Sequence::latin_hypercube}) {
    EXPECT_NE(line.sample(Region::interior, {5, sequence, 1}),
              line.sample(Region::interior, {5, sequence, 2}));
  }
}

TEST(Sampling, AShardOfAHugeDrawCostsOnlyItself) {
  const std::int64_t total = std::int64_t{1} << 40;
  for (const Sequence sequence :
       {Sequence::hammersley, Sequence::sobol, Sequence::latin_hypercube}) {
    const Rectangle square({0, 0}, {1, 1});
    EXPECT_TRUE(square.inside(
        square.sample(Region::interior, {total, sequence}, {total - 1, total}).row(0)));
  }
}

TEST(Sampling, BadRequestsAreRefused) {
  const Interval line(0, 1);
  EXPECT_REFUSED(line.sample(Region::interior, {.total = -1}), "cannot draw -1");
  EXPECT_REFUSED(line.sample(Region::interior, {.total = 4}, {2, 5}), "[2, 5)");
  EXPECT_REFUSED(sequence_named("sobel"), "\"Sobol\"");
  EXPECT_EQ(sequence_named("lhs"), Sequence::latin_hypercube);
}

}  // namespace
}  // namespace pinn
