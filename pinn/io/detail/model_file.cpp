#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string_view>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

std::string weight_name(std::size_t layer) { return fmt::format("linears.{}.weight", layer); }
std::string bias_name(std::size_t layer) { return fmt::format("linears.{}.bias", layer); }

/// The output transform of y_k = sin(k + 1 + Σ x), which stands in for the layers. It is smooth in
/// x, as the transform may differentiate it.
Tensor probe_output(const FNN& fnn, const Tensor& probes) {
  const c10::AutoGradMode differentiable(true);
  const Tensor x = probes.clone().requires_grad_();
  std::vector<Tensor> y(fnn.layers().back());
  for (int k = 0; k < std::ssize(y); ++k) y[k] = x.sum(1, /*keepdim=*/true).add(k + 1).sin();
  return transform_output(fnn.transforms(), x, at::cat(y, 1)).detach();
}

Tensor probe_input(const FNN& fnn, const Tensor& probes) {
  const c10::AutoGradMode differentiable(true);
  return transform_input(fnn.transforms(), probes.clone().requires_grad_()).detach();
}

/// To half the digits of the coarser, which leaves room for another machine's rounding.
bool same_values(const Tensor& found, const Tensor& saved) {
  if (found.sizes() != saved.sizes()) return false;
  const double tolerance =
      std::sqrt(std::max(epsilon_of(found.scalar_type()), epsilon_of(saved.scalar_type())));
  const Tensor scale = saved.to(at::kDouble).abs().nan_to_num(0, 0, 0).amax(0).clamp_min(1e-300);
  return found.div(scale).allclose(saved.div(scale), 0, tolerance, /*equal_nan=*/true);
}

template <class Probe>
void check_transform(std::string_view kind, bool given, const Tensor& saved, const Probe& probe) {
  Tensor found;
  if (const std::exception_ptr failure = attempt([&] { found = probe(); })) {
    throw std::runtime_error(
        fmt::format("does not fit the {} transform: {}", kind, message_of(failure)));
  }
  if (same_values(found, saved)) return;
  throw std::runtime_error(
      given ? fmt::format("was saved without this {0} transform; pass the one it had, if any", kind)
            : fmt::format("was saved with an {} transform; pass the same one to load it", kind));
}

/// `adapt` rounds differently on another number of ranks.
bool alike(const Normalization& a, const Normalization& b) {
  if (a.mean.size() != b.mean.size()) return false;
  for (std::size_t i = 0; i < a.mean.size(); ++i) {
    const double spread = std::sqrt(a.variance[i]);
    if (std::abs(a.mean[i] - b.mean[i]) > 1e-12 * (std::abs(a.mean[i]) + spread) ||
        std::abs(a.variance[i] - b.variance[i]) > 1e-10 * a.variance[i]) {
      return false;
    }
  }
  return true;
}

Normalization read_normalization(const Hdf5Reader& file) {
  if (!file.has_attribute("normalized")) return {};
  return {.mean = values_of(file.array("normalization.mean")),
          .variance = values_of(file.array("normalization.variance"))};
}

FNN read_description(const Hdf5Reader& file, const Transforms& transforms) {
  std::vector<int> layers;
  for (const std::int64_t width : file.integers("layers")) {
    layers.push_back(
        static_cast<int>(std::clamp<std::int64_t>(width, 0, std::numeric_limits<int>::max())));
  }
  try {
    return {layers,
            file.text("activation"),
            {file.text("initializer"), transforms, read_normalization(file)}};
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("describes no valid network: {}", error.what()));
  }
}

Tensor read_parameters(const Hdf5Reader& file, const FNN& fnn) {
  std::vector<Tensor> pieces;
  const auto read = [&](const std::string& name, at::IntArrayRef sizes) {
    const Tensor values = file.array(name);
    if (values.sizes() != sizes) {
      throw std::runtime_error(
          fmt::format("has \"{}\" of shape {}, which does not fit its layers {}", name,
                      shape_of(values), fnn.layers()));
    }
    pieces.push_back(values.flatten());
  };
  for (std::size_t l = 0; l + 1 < fnn.layers().size(); ++l) {
    read(weight_name(l), {fnn.layers()[l + 1], fnn.layers()[l]});
    read(bias_name(l), {fnn.layers()[l + 1]});
  }
  return at::cat(pieces);
}

}  // namespace

Network read_network(const Hdf5Reader& file, const Transforms& transforms,
                     std::optional<at::ScalarType> dtype) {
  const FNN fnn = read_description(file, transforms);
  Tensor parameters = read_parameters(file, fnn);
  if (dtype) parameters = parameters.to(*dtype);
  const Tensor x = file.array("probe_points").to(parameters.scalar_type());
  if (x.dim() != 2) throw std::runtime_error("has \"probe_points\" that are not a matrix");
  check_transform("input", transforms.input != nullptr, file.array("probe_input"),
                  [&] { return probe_input(fnn, x); });
  check_transform("output", transforms.output != nullptr, file.array("probe_output"),
                  [&] { return probe_output(fnn, x); });
  return {fnn, parameters, static_cast<int>(x.size(1))};
}

Tensor read_weights_of(const FNN& fnn, const Hdf5Reader& file,
                       std::optional<at::ScalarType> dtype) {
  const Network saved = read_network(file, fnn.transforms(), dtype);
  if (saved.fnn().layers() != fnn.layers() || saved.fnn().activation() != fnn.activation()) {
    throw std::runtime_error(fmt::format(
        "holds a network {} with {}, but the model's is {} with {}", saved.fnn().layers(),
        saved.fnn().activation(), fnn.layers(), fnn.activation()));
  }
  if (!alike(saved.fnn().normalization(), fnn.normalization())) {
    throw std::runtime_error("holds a network with another normalization than the model's");
  }
  return saved.parameters();
}

Hdf5Reader open_model(const std::filesystem::path& path) {
  Hdf5Reader file(path, {model_format, checkpoint_format});
  if (file.text("format") == checkpoint_format.name && !is_sealed(path))
    throw std::runtime_error(broken_seal);
  return file;
}

void add_network(Hdf5Writer& file, const Network& network, const Geometry& geometry) {
  const FNN& fnn = network.fnn();
  file.set_integers("layers", {fnn.layers().begin(), fnn.layers().end()});
  file.set_text("activation", fnn.activation());
  file.set_text("initializer", fnn.initializer());
  const Tensor parameters = network.parameters();
  const std::vector<Layer> layers = architecture_of(fnn).layers;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    file.add_array(weight_name(l), weights_of(layers[l], parameters));
    file.add_array(bias_name(l), biases_of(layers[l], parameters));
  }
  if (const Normalization& normalization = fnn.normalization(); !normalization.mean.empty()) {
    file.set_integer("normalized", 1);
    file.add_array("normalization.mean", at::tensor(normalization.mean, at::kDouble));
    file.add_array("normalization.variance", at::tensor(normalization.variance, at::kDouble));
  }
  const Draw draw{.total = 16, .sequence = Sequence::latin_hypercube};
  const Tensor probes =
      to_tensor(geometry.sample(Region::interior, draw), parameters.scalar_type());
  file.add_array("probe_points", probes);
  file.add_array("probe_input", probe_input(fnn, probes));
  file.add_array("probe_output", probe_output(fnn, probes));
}

}  // namespace pinn::detail
