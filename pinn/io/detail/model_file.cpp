#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string_view>

#include <ATen/ops/cat.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/hdf5.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

constexpr const char* format = "pinn model";
constexpr std::int64_t format_version = 1;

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

FNN read_description(const Hdf5Reader& file, const Transforms& transforms) {
  std::vector<int> layers;
  for (const std::int64_t width : file.integers("layers")) {
    layers.push_back(
        static_cast<int>(std::clamp<std::int64_t>(width, 0, std::numeric_limits<int>::max())));
  }
  try {
    return {layers, file.text("activation"), {file.text("initializer"), transforms}};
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

}  // namespace

void write_model(const std::filesystem::path& path, const Network& network, const Tensor& probes) {
  const FNN& fnn = network.fnn();
  Hdf5Writer file(path, format, format_version);
  file.set_integers("layers", {fnn.layers().begin(), fnn.layers().end()});
  file.set_text("activation", fnn.activation());
  file.set_text("initializer", fnn.initializer());
  const Tensor parameters = network.parameters();
  const std::vector<Layer> layers = architecture_of(fnn).layers;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    file.add_array(weight_name(l), weights_of(layers[l], parameters));
    file.add_array(bias_name(l), biases_of(layers[l], parameters));
  }
  file.add_array("probe_points", probes);
  file.add_array("probe_input", probe_input(fnn, probes));
  file.add_array("probe_output", probe_output(fnn, probes));
  file.commit();
}

Network read_model(const std::filesystem::path& path, const Transforms& transforms,
                   std::optional<at::ScalarType> dtype) {
  try {
    return read_network(Hdf5Reader(path, format, format_version), transforms, dtype);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} {}", path.string(), error.what()));
  }
}

}  // namespace pinn::detail
