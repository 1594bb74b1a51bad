#include "derivatives/engines.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace pinn::test {
namespace {

FNN normalized(const Normalization& normalization, const Transforms& transforms = {}) {
  return {{2, 12, 12, 1}, "tanh", {.transforms = transforms, .normalization = normalization}};
}

using Normalized = InFolder;

TEST_F(Normalized, InputsAreShiftedAndScaledAfterTheTransform) {
  const Tensor parameters = weights(compiled(problem_with(), {}, quiet_double));
  const Network network(normalized({{10, -3}, {4, 0}}, {.input = [](auto& x) { return 2 * x; }}),
                        parameters, 2);
  EXPECT_TRUE(network.predict(Points{{8, 1}})
                  .equal(Network(small_net(), parameters, 2).predict(Points{{3, 5}})));
}

TEST_F(Normalized, NetworksRunOnTaylor) {
  const Tensor x = 5 * random_tensor({40, 2}, 1) + 100;
  const FNN fnn = normalized(adapt(alone(), x));
  expect_engines_agree({fnn, poisson, x});
  Model model(alone(), problem_with(), fnn, quiet);
  model.compile({});
  EXPECT_EQ(model.engine(), "taylor");
}

TEST_F(Normalized, ModelsAreSavedWithIt) {
  const Normalization normalization{{0.5, 0.25}, {0.1, 3}};
  const Model model(alone(), problem_with(), normalized(normalization), quiet);
  model.save(folder / "model.h5");
  const Network loaded = load(folder / "model.h5");
  EXPECT_EQ(loaded.fnn().normalization(), normalization);
  EXPECT_TRUE(loaded.predict(Points{{0.3, 0.9}}).equal(model.predict(Points{{0.3, 0.9}})));
  EXPECT_REFUSED(compiled().restore(folder / "model.h5"), "another normalization");
}

TEST_F(Normalized, BadFiguresAreRefused) {
  EXPECT_REFUSED(normalized({{0}, {1}}), "1 means and 1 variances, but the network has 2 inputs");
  EXPECT_REFUSED(normalized({{0, 0}, {1, -1}}), "input 1 has mean 0 and variance -1");
}

}  // namespace
}  // namespace pinn::test
