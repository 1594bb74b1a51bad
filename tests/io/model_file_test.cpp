#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

namespace fs = std::filesystem;

Tensor doubled(const Tensor& x) { return 2 * x; }
Tensor pinned(const Tensor& x, const Tensor& y) { return bump(x) * y; }

class ModelFile : public testing::Test {
 protected:
  ~ModelFile() override { fs::remove_all(folder); }

  Model saved(const Transforms& transforms = {}, const ModelOptions& options = quiet) {
    Model model(alone(), problem_with(), small_net(transforms), options);
    model.compile({});
    model.train({.iterations = 3});
    model.save(path);
    return model;
  }

  [[nodiscard]] std::string bytes() const {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  void overwrite(const std::string& contents) const {
    std::ofstream(path, std::ios::binary) << contents;
  }

  fs::path folder =
      fs::temp_directory_path() / ("pinn-test-" + std::to_string(std::random_device()()));
  fs::path path = folder / "a folder" / "mödel %s {}.h5";
  Points points = square().sample(Region::interior, {.total = 20});
};

TEST_F(ModelFile, LoadsAndPredictsWithNoCompile) {
  for (const ModelOptions& options : {quiet, quiet_double}) {
    const Model model = saved({doubled, pinned}, options);
    EXPECT_TRUE(load(path, {doubled, pinned}).predict(points).equal(model.predict(points)));
  }
}

TEST_F(ModelFile, NeedsTheSameTransforms) {
  saved({doubled, pinned});
  EXPECT_REFUSED(load(path, {.input = doubled}), "was saved with an output transform");
  EXPECT_REFUSED(load(path, {.output = pinned}), "was saved with an input transform");
  EXPECT_REFUSED(load(path, {doubled, [](auto& x, auto& y) { return 1.01 * pinned(x, y); }}),
                 "without this output transform");
  saved();
  EXPECT_REFUSED(load(path, {.output = pinned}), "without this output transform");
}

TEST_F(ModelFile, ATransformMayDifferentiate) {
  const Transforms stream{.output = [](auto& x, auto& y) { return jacobian(y, x, 0, 1); }};
  Model model(alone(), problem_with(), small_net(stream), quiet);
  model.save(path);
  EXPECT_TRUE(load(path, stream).predict(points).equal(model.predict(points)));
  EXPECT_GT(model.predict(points).abs().min().item<double>(), 0);
}

TEST_F(ModelFile, RestoresIntoAModelOfEitherPrecision) {
  const Model single = saved({.output = pinned});
  Model model(alone(), problem_with(), small_net({.output = pinned}), quiet_double);
  model.restore(path);
  EXPECT_TRUE(weights(model).equal(weights(single).to(at::kDouble)));
  Model other(alone(), problem_with(), FNN({2, 5, 1}, "sin", {.transforms = {.output = pinned}}),
              quiet);
  EXPECT_REFUSED(other.restore(path),
                 "[2, 12, 12, 1] with tanh, but the model's is [2, 5, 1] with sin");
}

TEST_F(ModelFile, Version1Opens) {
  const Network network = load(fs::path(PINN_TEST_DATA) / "model-v1.h5", {doubled, pinned});
  EXPECT_EQ(network.fnn().layers(), (std::vector{2, 3, 1}));
  // Worked out from the file's arrays with NumPy.
  EXPECT_NEAR(network.predict(Points{{0.25, 0.5}}).item<double>(), 0.6881654557425149, 1e-14);
}

TEST_F(ModelFile, WhatIsNotAModelIsRefused) {
  EXPECT_REFUSED(load(path), "does not exist");
  Model model = saved();
  EXPECT_REFUSED(load(folder), "is not a file");
  write_results(folder, model, model.train({}));
  EXPECT_REFUSED(load(folder / "history.h5"), "history.h5 is not a pinn model");
  EXPECT_REFUSED(load(folder / "summary.json"), "is not an HDF5 file");
  overwrite(bytes().substr(0, 3000));
  EXPECT_REFUSED(load(path), "cut short");
}

TEST_F(ModelFile, DamageIsAnErrorOrHarmless) {
  const Tensor expected = saved().predict(points);
  const std::string intact = bytes();
  int refused = 0;
  for (std::size_t i = 0; i < intact.size(); i += 13) {
    std::string damaged = intact;
    damaged[i] ^= 0x10;
    overwrite(damaged);
    try {
      EXPECT_TRUE(load(path).predict(points).equal(expected)) << "byte " << i;
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(ModelFile, AFailedSaveLeavesNothingBehind) {
  const Model model = saved();
  EXPECT_REFUSED(model.save(path.parent_path()), "cannot write");
  EXPECT_REFUSED(model.save(path / "inside.h5"), "cannot write");
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder), {}), 2);
  EXPECT_TRUE(load(path).parameters().equal(weights(model)));
}

}  // namespace
}  // namespace pinn::test
