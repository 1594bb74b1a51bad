#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include <ATen/ops/cat.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/description.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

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

/// Whether the tensors agree to half the digits of the coarser type, which leaves room for another
/// machine's rounding.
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

void check_factors(const FNN& fnn, std::int64_t dim) {
  for (const Formula& factor : fnn.options().factors) {
    if (factor.steps.empty()) continue;
    if (const auto failure =
            attempt([&] { std::ignore = factor(Eigen::RowVectorXd::Zero(dim)); })) {
      throw std::runtime_error("has a factor that is not valid: " + message_of(failure));
    }
  }
}

Tensor read_parameters(const Hdf5Reader& file, const FNN& fnn) {
  std::vector<Tensor> pieces;
  for (const auto& [name, sizes] : fnn.field().arrays()) {
    const Tensor values = file.array(name);
    if (!values.sizes().equals(sizes)) {
      throw std::runtime_error(
          fmt::format("has \"{}\" of shape {}, which does not fit its layers {}", name,
                      shape_of(values), text_of(fnn)));
    }
    pieces.push_back(values.flatten());
  }
  return at::cat(pieces);
}

void add_parameters(Hdf5Writer& file, const FNN& fnn, const Tensor& parameters) {
  for (std::int64_t first = 0; const auto& [name, sizes] : fnn.field().arrays()) {
    const std::int64_t count = c10::multiply_integers(sizes);
    file.add_array(name, parameters.narrow(0, first, count).view(sizes));
    first += count;
  }
}

void check_code(const Hdf5Reader& file, const Network& network, const Tensor& x) {
  if (file.has_attribute("random")) return;
  if (same_values(network.predict(x), file.array("probe_solution"))) return;
  throw std::runtime_error("was saved from a network whose code or transforms differ from these");
}

Network read_network_as(const FNN& fnn, const Hdf5Reader& file,
                        std::optional<at::ScalarType> dtype) {
  Tensor parameters = read_parameters(file, fnn);
  if (dtype) parameters = parameters.to(*dtype);
  const Tensor x = file.array("probe_points").to(parameters.scalar_type());
  if (x.dim() != 2) throw std::runtime_error("has \"probe_points\" that are not a matrix");
  const NetworkOptions options = read_network_options(file);
  if (const int space = options.space_dim.value_or(0); space < 0 || space > x.size(1)) {
    throw std::runtime_error("has a \"space_dim\" that does not fit its points");
  }
  check_factors(fnn, x.size(1));
  Network network(fnn, parameters, static_cast<int>(x.size(1)), options);
  if (is_saved_as_code(fnn)) {
    check_code(file, network, x);
    return network;
  }
  const Transforms& transforms = fnn.transforms();
  const Scope scope(network.context(), parameters);
  check_transform("input", transforms.input != nullptr, file.array("probe_input"),
                  [&] { return probe_input(fnn, x); });
  check_transform("output", transforms.output != nullptr, file.array("probe_output"),
                  [&] { return probe_output(fnn, x); });
  return network;
}

}  // namespace

Network read_network(const Hdf5Reader& file, const Transforms& transforms,
                     std::optional<at::ScalarType> dtype) {
  if (file.has_attribute("code")) {
    throw std::runtime_error(
        fmt::format("holds the parameters of a network that is code, and loads only into that: {}",
                    file.text("code")));
  }
  return read_network_as(read_description(file, transforms), file, dtype);
}

Network read_network_like(const FNN& fnn, const Hdf5Reader& file,
                          std::optional<at::ScalarType> dtype) {
  if (is_saved_as_code(fnn)) {
    const std::string saved =
        file.has_attribute("code") ? file.text("code") : text_of(read_description(file, {}));
    if (saved == text_of(fnn)) return read_network_as(fnn, file, dtype);
    throw std::runtime_error(
        fmt::format("holds a network {}, but the model's is {}", saved, text_of(fnn)));
  }
  Network saved = read_network(file, fnn.transforms(), dtype);
  require_same_description(saved.fnn(), fnn);
  return saved;
}

Hdf5Reader open_model(const std::filesystem::path& path) {
  Hdf5Reader file(path, {model_format, checkpoint_format});
  if (file.text("format") == checkpoint_format.name && !is_sealed(path)) {
    throw std::runtime_error(broken_seal);
  }
  return file;
}

void add_network(Hdf5Writer& file, const Network& network, const Geometry& geometry) {
  const FNN& fnn = network.fnn();
  add_description(file, fnn, network.options());
  const Tensor parameters = network.parameters();
  add_parameters(file, fnn, parameters);
  const Scope scope(network.context(), parameters);
  const Draw draw{.total = 16, .sequence = Sequence::latin_hypercube};
  const Tensor probes =
      to_tensor(geometry.sample(Region::interior, draw), parameters.scalar_type());
  file.add_array("probe_points", probes);
  if (is_saved_as_code(fnn)) {
    const Tensor solution = network.predict(probes);
    if (!same_values(network.predict(probes), solution)) file.set_integer("random", 1);
    file.add_array("probe_solution", solution);
    return;
  }
  file.add_array("probe_input", probe_input(fnn, probes));
  file.add_array("probe_output", probe_output(fnn, probes));
}

}  // namespace pinn::detail
