#include <cmath>
#include <numbers>
#include <random>
#include <set>
#include <thread>

#include <pinn/geometry/hypercube.hpp>

#include "meshes/mesh_files.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using Row = Eigen::RowVectorXd;

Skin cube(double lower, double upper) {
  return box_skin({lower, lower, lower}, {upper, upper, upper});
}

/// Each triangle gets vertices of its own, each moved by up to `noise`.
Skin torn(const Skin& skin, double noise) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> shift(-noise, noise);
  Skin pieces;
  for (const auto& [a, b, c] : skin.triangles) {
    pieces = pieces + Skin{{skin.vertices[a], skin.vertices[b], skin.vertices[c]}, {{0, 1, 2}}};
  }
  for (Position& vertex : pieces.vertices) {
    for (double& coordinate : vertex) coordinate += shift(random);
  }
  return pieces;
}

double distance_to_cube(const Row& x, double lower, double upper) {
  const Eigen::ArrayXd gaps = (lower - x.array()).max(x.array() - upper);
  return gaps.max(0).matrix().norm() + std::min(gaps.maxCoeff(), 0.0);
}

/// Returns a grid in steps of 1/2 from −1 to 4, so that rays from its points run along edges and
/// through corners.
std::vector<Row> lattice(int dim) {
  std::vector<Row> points(static_cast<std::size_t>(std::pow(11, dim)), Row(dim));
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::size_t digits = i;
    for (int axis = 0; axis < dim; ++axis, digits /= 11) points[i][axis] = 0.5 * (digits % 11) - 1;
  }
  return points;
}

TEST(MeshSolid, AgreesWithTheClosedFormWhereRaysHitEdgesAndCorners) {
  for (const Mesh& mesh : {mesh_of(cube(0, 3) + cube(1, 2)), mesh_of(frame_skin(), 2)}) {
    for (const Row& x : lattice(mesh.dim())) {
      const double distance = std::max(distance_to_cube(x, 0, 3), -distance_to_cube(x, 1, 2));
      ASSERT_NEAR(mesh.signed_distance(x), distance, 1e-15) << x;
      ASSERT_EQ(mesh.inside(x), distance <= 0) << x;
      ASSERT_EQ(mesh.on_boundary(x), distance == 0) << x;
    }
  }
}

TEST(MeshSolid, AFineTorusIsAsCloseToTheRoundOneAsItsFacetsAllow) {
  const Mesh torus = mesh_of(torus_skin(0.3, 60, 20));
  const double sag =
      1.3 * (1 - std::cos(std::numbers::pi / 60)) + 0.3 * (1 - std::cos(std::numbers::pi / 20));
  const Points points =
      Hypercube({-2, -2, -0.5}, {2, 2, 0.5}).sample(Region::interior, {.total = 2000});
  for (const auto& x : points.rowwise()) {
    const double distance = std::hypot(std::hypot(x[0], x[1]) - 1, x[2]) - 0.3;
    ASSERT_NEAR(torus.signed_distance(x), distance, sag) << x;
  }
}

TEST(MeshSolid, AnyWindingOfBodiesAndCavitiesIsRepaired) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 20; ++trial) {
    Skin skin = cube(0, 5) + cube(1, 4) + cube(2, 3) + cube(6, 8);  // an island in a cavity
    for (auto& triangle : skin.triangles) std::ranges::shuffle(triangle, random);
    std::ranges::shuffle(skin.triangles, random);
    const Mesh mesh = mesh_of(skin);
    EXPECT_TRUE(has_measures(mesh, 125 - 27 + 1 + 8, 6 * (25 + 9 + 1 + 4)));
    for (const int x : {0, 1, 2, 3, 4, 5}) {
      EXPECT_EQ(mesh.normal(Row{{1.0 * x, 2.3, 2.4}}), (Row{{x % 2 == 0 ? -1.0 : 1.0, 0, 0}}));
    }
  }
}

TEST(MeshSolid, NormalsAtEdgesAndCornersDoNotDependOnTheTriangles) {
  const Mesh mesh = mesh_of(cube(0, 2));
  for (const Row& x : lattice(3)) {
    if (distance_to_cube(x, 0, 2) != 0) continue;
    const Row sum = (x.array() == 2).cast<double>() - (x.array() == 0).cast<double>();
    ASSERT_LT((mesh.normal(x) - sum.normalized()).norm(), 1e-15) << x;
  }
}

TEST(MeshSolid, SeamsCloseButSmallFeaturesStay) {
  EXPECT_NEAR(mesh_of(torn(cube(0, 1), 1e-7)).measure(Region::interior), 1, 1e-6);
  EXPECT_NEAR(mesh_of(torn(frame_skin(), 1e-15), 2).measure(Region::boundary), 16, 1e-13);
  EXPECT_REFUSED(mesh_of(torn(cube(0, 1), 1e-3)), "the surface is open");
  EXPECT_TRUE(has_measures(mesh_of(torn(box_skin({0, 0, 0}, {1, 1, 1e-7}), 0)), 1e-7, 2 + 4e-7));
}

TEST(MeshSolid, TrianglesWithoutAreaAndUnusedVerticesDoNoHarm) {
  Skin skin = cube(0, 2);
  skin.vertices.insert(skin.vertices.end(), {{0, 0, 1}, {1e20, 0, 0}});
  skin.triangles[0] = {0, 8, 6};  // vertex 8 splits the edge from 0 to 4 on one side only
  skin.triangles.insert(skin.triangles.end(), {{8, 4, 6}, {0, 4, 8}, {1, 1, 3}});
  const Mesh mesh = mesh_of(skin);
  EXPECT_TRUE(has_measures(mesh, 8, 24));
  EXPECT_LT((mesh.normal(Row{{0, 0, 1}}) - Row{{-1, -1, 0}}.normalized()).norm(), 1e-15);
  EXPECT_EQ(mesh.signed_distance(Row{{-1, 0, 0.5}}), 1);
}

TEST(MeshSolid, SamplesAreUniformByMeasureAndDistinct) {
  const Mesh mesh = mesh_of(box_skin({0, 0, 0}, {1, 2, 4}));
  for (const char* name : {"pseudo", "uniform", "Halton", "Hammersley", "Sobol", "LHS"}) {
    SCOPED_TRACE(name);
    const Points points =
        mesh.sample(Region::boundary, {.total = 10'000, .sequence = sequence_named(name)});
    const auto x = points.col(0).array(), y = points.col(1).array(), z = points.col(2).array();
    const auto share = [](const auto& where) { return where.template cast<double>().mean(); };
    const double allowed = 4 * 0.5 / std::sqrt(10'000);  // four standard deviations
    EXPECT_NEAR(share(x == 0), 8.0 / 28, allowed);
    EXPECT_NEAR(share(z == 4), 2.0 / 28, allowed);
    EXPECT_NEAR(share(x == 1 && y < 1 && z < 2), 2.0 / 28, allowed);
    std::set<Position> distinct;
    for (const auto& p : points.rowwise()) distinct.insert({p[0], p[1], p[2]});
    EXPECT_EQ(std::ssize(distinct), points.rows());
  }
}

TEST(MeshSolid, RegularSequencesKeepOffTheCornersOfEqualTriangles) {
  const Mesh mesh = mesh_of(cube(0, 1));
  const Points points = mesh.sample(Region::boundary, {.total = 47, .sequence = Sequence::halton});
  for (const auto& x : points.rowwise()) EXPECT_EQ(mesh.normal(x).cwiseAbs().maxCoeff(), 1) << x;
}

TEST(MeshSolid, ThinWallsAreSampledUniformly) {
  const Mesh tank = mesh_of(cube(0, 1) + box_skin({3e-4, 1e-4, 1e-4}, {0.9999, 0.9999, 0.9999}));
  for (const char* name : {"pseudo", "uniform", "Hammersley"}) {
    const Points points =
        tank.sample(Region::interior, {.total = 2000, .sequence = sequence_named(name)});
    for (const auto& x : points.rowwise()) ASSERT_TRUE(tank.inside(x)) << x;
    const double allowed = 4 * 0.5 / std::sqrt(2000);  // four standard deviations
    EXPECT_NEAR((points.col(0).array() < 3e-4).cast<double>().mean(), 3.0 / 8, allowed) << name;
    EXPECT_NEAR((points.col(2).array() > 0.9999).cast<double>().mean(), 1.0 / 8, allowed) << name;
  }
  const Mesh foil = mesh_of(cube(0, 1) + cube(1e-8, 1 - 1e-8));
  EXPECT_REFUSED(foil.sample(Region::interior, {.total = 1}), "too thin to sample");
}

TEST(MeshSolid, HasADistanceFactorInThePlaneOnly) {
  const Mesh mesh = mesh_of(frame_skin(), 2);
  const Formula factor = mesh.distance_factor();
  for (const Row& x : lattice(2)) {
    if (mesh.on_boundary(x)) {
      EXPECT_NEAR(factor(x), 0, 1e-12) << x;
    } else if (mesh.inside(x)) {
      EXPECT_GT(factor(x), 0.1) << x;
    }
  }
  EXPECT_REFUSED(mesh_of(cube(0, 1)).distance_factor(),
                 "in three dimensions has no distance factor");
}

TEST(MeshSolid, ThreadsMayShareOneMesh) {
  const Mesh torus = mesh_of(torus_skin(0.3, 30, 10));
  const Draw draw{.total = 4000};
  std::array<Points, 4> parts;
  {
    std::array<std::jthread, 4> threads;
    for (int i = 0; i < 4; ++i) {
      threads[i] = std::jthread(
          [&, i] { parts[i] = torus.sample(Region::interior, draw, shard_of(4000, i, 4)); });
    }
  }
  const Points whole = torus.sample(Region::interior, draw);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(parts[i], whole.middleRows(1000 * i, 1000));
}

TEST(MeshSolid, CombinesWithOtherShapes) {
  const Geometry notched =
      mesh_of(frame_skin(), 2) - Rectangle({1, 0}, {2, 1});  // flush on two sides
  EXPECT_NEAR(notched.measure(Region::boundary), 16, 1e-9);
  EXPECT_NEAR(notched.measure(Region::interior), 7, 1e-9);
  EXPECT_FALSE(notched.on_boundary(Row{{1.5, 0}}));

  const Geometry tunnel =
      Hypercube({-1, -1, -1}, {4, 2, 2}) - mesh_of(cube(0, 1)).translated({1, 0, 0});
  EXPECT_NEAR(tunnel.measure(Region::interior), 44, 44e-3);
  EXPECT_EQ(tunnel.normal(Row{{1, 0.5, 0.25}}), (Row{{1, 0, 0}}));

  const Skin wedge{.vertices{{0, 0}, {1, 0}, {0, 1}}, .triangles{{0, 1, 2}}};
  const Geometry turned = mesh_of(wedge, 2).rotated(std::numbers::pi / 4);
  EXPECT_NEAR(turned.bounds().upper[1], std::sqrt(0.5), 1e-15);
}

TEST(MeshSolid, WhatBoundsNoSolidIsRefused) {
  EXPECT_REFUSED(
      mesh_of(cube(0, 1) + box_skin({1, 1, 0}, {2, 2, 1})),
      "not manifold: 1 edge has more than two faces, the first from (1, 1, 0) to (1, 1, 1)");
  EXPECT_REFUSED(mesh_of(rectangle_skin(0, 0, 1, 1) + rectangle_skin(1, 1, 2, 2), 2),
                 "not manifold: 1 corner");
  EXPECT_REFUSED(mesh_of(cube(0, 2) + cube(1, 3)), "touches or overlaps");
  EXPECT_REFUSED(mesh_of(cube(0, 3) + box_skin({1, 1, 3}, {2, 2, 4})), "touches or overlaps");
  EXPECT_REFUSED(mesh_of(rectangle_skin(0, 1, 3, 2) + rectangle_skin(1, 0, 2, 3), 2),
                 "touches or overlaps");
  EXPECT_REFUSED(mesh_of(rectangle_skin(0, 0, 3, 3) + rectangle_skin(1, 1, 2, 2), 2),
                 "cells overlap");

  Skin sheet = rectangle_skin(0, 0, 1, 1);
  sheet.triangles.insert(sheet.triangles.end(), {{0, 1, 3}, {1, 2, 3}});
  EXPECT_REFUSED(mesh_of(sheet), "the body is flat");

  Skin projective_plane{.vertices = cube(0, 1).vertices};
  for (int i = 0; i < 5; ++i) {
    projective_plane.triangles.push_back({5, i, (i + 1) % 5});
    projective_plane.triangles.push_back({i, (i + 1) % 5, (i + 3) % 5});
  }
  EXPECT_REFUSED(mesh_of(projective_plane), "one-sided");
}

TEST(MeshSolid, BadArraysAreRefused) {
  EXPECT_REFUSED(Mesh(Points::Zero(3, 4), {{0, 1, 2}}), "2 or 3 coordinates, but have 4");
  EXPECT_REFUSED(Mesh(Points::Zero(3, 2), {}), "there are no faces");
  EXPECT_REFUSED(Mesh(Points::Zero(3, 3), {{0, 1, 2}}), "collapsed");
  EXPECT_REFUSED(Mesh(Points::Zero(3, 3), {{0, 1, 3}}),
                 "triangle 0: it uses vertex 3, but there are 3");
  EXPECT_REFUSED(Mesh(Points::Zero(3, 3), {{0, -1, 2}}), "it uses vertex -1");
  EXPECT_REFUSED(Mesh(Points::Constant(3, 3, NAN), {{0, 1, 2}}), "vertex 0: the coordinate nan");
  EXPECT_REFUSED(mesh_of(cube(0, 1e-40)), "less than 1e-30 across");
  EXPECT_REFUSED(mesh_of(cube(1, 1 + 1e-12)), "the mesh is too thin");
}

}  // namespace
}  // namespace pinn::test
