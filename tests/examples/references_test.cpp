#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>

#include <gtest/gtest.h>

#include <pinn/io/files.hpp>

#include "references/references.hpp"

namespace {

using reference::Solution;
using std::numbers::pi;

/// Integrates `f` over x from −1 to 1, by the midpoint rule.
template <class Function>
double integral(const Function& f, int cells = 2048) {
  double sum = 0;
  for (int i = 0; i < cells; ++i) sum += f(-1 + (2 * i + 1.0) / cells);
  return 2 * sum / cells;
}

TEST(References, BurgersHasThePublishedSteepestSlope) {
  // Basdevant and others (1986): 152.00516, at t = 1.6037/π
  const Solution u = reference::burgers(0.01 / pi);
  EXPECT_NEAR(u(-1e-7, 1.6037 / pi) / 1e-7, 152.00516, 1e-4);
}

TEST(References, KdvKeepsItsInvariants) {
  const Solution u = reference::kdv(0.0025);
  EXPECT_NEAR(integral([&](double x) { return std::pow(u(x, 1), 2); }), 1, 1e-6);
  const auto energy = [&](double x) {
    const double slope = (u(x + 1e-6, 1) - u(x - 1e-6, 1)) / 2e-6;
    return 0.0025 * slope * slope - std::pow(u(x, 1), 3) / 3;
  };
  EXPECT_NEAR(integral(energy), 0.0025 * pi * pi, 1e-5);
  EXPECT_GT(integral([&](double x) { return std::pow(u(x, 1), 3); }), 0.1);
}

TEST(References, AllenCahnWithoutDiffusionIsItsReaction) {
  const Solution u = reference::allen_cahn(0, reference::Ends::periodic);
  const double start = 0.09 * std::cos(0.3 * pi);
  EXPECT_NEAR(u(0.3, 0.7), start / std::sqrt(start * start + (1 - start * start) * std::exp(-7)),
              1e-8);
}

TEST(References, AllenCahnHasConverged) {
  const Solution usual = reference::allen_cahn(1e-4, reference::Ends::periodic);
  const Solution finer = reference::allen_cahn(1e-4, reference::Ends::periodic, 6000);
  double errors = 0;
  double sizes = 0;
  for (int i = 0; i < 50; ++i) {
    const double t = (i + 0.5) / 50;
    errors += integral([&](double x) { return std::pow(usual(x, t) - finer(x, t), 2); }, 999);
    sizes += integral([&](double x) { return std::pow(finer(x, t), 2); }, 999);
  }
  EXPECT_LT(std::sqrt(errors / sizes), 1e-6);
}

TEST(References, TheLShapeHasItsKnownEnergy) {
  const Solution u = reference::poisson_on_l_shape();
  const auto row = [&](double y) {
    return integral([&](double x) { return x > 0 && y > 0 ? 0 : u(x, y); }, 256);
  };
  EXPECT_NEAR(integral(row, 256), 0.2140758, 2e-4);
}

TEST(References, ALorenzTrajectoryOnTheAxisDecays) {
  const pinn::Points rows = reference::trajectory({10, 15, 2}, {0, 0, 1}, Eigen::Vector2d(0.5, 1));
  EXPECT_NEAR(rows(1, 2), std::exp(-2), 1e-13);
}

/// Solutions that others have published, if they are at hand.
class Published : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is not there";
  }

  [[nodiscard]] pinn::Points read(const char* file, const char* name) const {
    return pinn::read_columns(folder_ / file, {name});
  }

  [[nodiscard]] double error_of(const Solution& solution, const char* file) const {
    const pinn::Points x = read(file, "x");
    const pinn::Points t = read(file, "t");
    const pinn::Points u = read(file, "u");
    const auto ours = [&](Eigen::Index i, Eigen::Index j) { return solution(x(j), t(i)); };
    return (pinn::Points::NullaryExpr(u.rows(), u.cols(), ours) - u).norm() / u.norm();
  }

 private:
  const char* chosen_ = std::getenv("PINN_SHARED_DATA");
  std::filesystem::path folder_ =
      std::filesystem::path(chosen_ != nullptr ? chosen_ : PINN_TEST_DATA "/../../../shared/data") /
      "reference";
};

TEST_F(Published, SolutionsAgreeWithOurs) {
  EXPECT_LT(error_of(reference::burgers(0.01 / pi), "burgers.h5"), 1e-10);
  EXPECT_LT(error_of(reference::kdv(0.0025), "kdv.h5"), 1e-6);
  // The file's own error is 1.6e-4.
  EXPECT_LT(error_of(reference::allen_cahn(1e-3, reference::Ends::fixed, 1024), "allen_cahn.h5"),
            2e-4);
  const pinn::Points u = read("cavity_re100.h5", "u");
  const pinn::Points y = read("cavity_re100.h5", "y");
  const pinn::Points v = read("cavity_re100.h5", "v");
  const pinn::Points x = read("cavity_re100.h5", "x");
  for (int i = 0; i < 15; ++i) {
    const auto [at_y, found_u] = reference::cavity_u[i];
    const auto [at_x, found_v] = reference::cavity_v[i];
    EXPECT_EQ((std::array{at_y, found_u, at_x, found_v}),
              (std::array{y(i + 1), u(i + 1), x(i + 1), v(i + 1)}));
  }
}

}  // namespace
