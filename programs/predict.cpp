// pinn-predict MODEL POINTS OUT
#include <exception>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include <pinn/derivatives/operators.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/points_file.hpp>
#include <pinn/io/files.hpp>
#include <pinn/prediction/inference.hpp>

#include "predict_flags.hpp"

namespace {

using pinn::Tensor, pinn::detail::Quantity;

/// The columns of u, then those of its gradients, then its Laplacians.
Tensor outputs(const PredictFlags& flags, const Tensor& x, const Tensor& u) {
  std::vector<Tensor> parts{u};
  for (int i = 0; flags.gradient && i < u.size(1); ++i) parts.push_back(pinn::jacobian(u, x, i));
  for (int i = 0; flags.laplacian && i < u.size(1); ++i) {
    parts.push_back(pinn::laplacian(u, x, {.component = i}));
  }
  return at::cat(parts, 1);
}

std::vector<std::string> numbered(const std::string& stem, std::int64_t count) {
  std::vector<std::string> names(count);
  for (std::int64_t i = 0; i < count; ++i) names[i] = fmt::format("{}{}", stem, i);
  return names;
}

std::vector<Quantity> quantities_in(const Tensor& all, const PredictFlags& flags, const Tensor& x,
                                    int width) {
  std::vector<Quantity> quantities{{"x", numbered("x", x.size(1)), x}};
  std::int64_t used = 0;
  const auto take = [&](const char* name, const std::vector<std::string>& columns) {
    quantities.push_back({name, columns, all.narrow(1, used, std::ssize(columns))});
    used += std::ssize(columns);
  };
  take("u", numbered("u", width));
  std::vector<std::string> slopes;
  for (const std::string& u : numbered("du", width)) {
    std::ranges::copy(numbered(u + "_dx", x.size(1)), std::back_inserter(slopes));
  }
  if (flags.gradient) take("gradient", slopes);
  if (flags.laplacian) take("laplacian", numbered("laplacian_u", width));
  return quantities;
}

void check_output(const PredictFlags& flags) {
  pinn::detail::require_known_ending(flags.out);
  for (const std::string& input : {flags.model, flags.points}) {
    std::error_code absent;
    if (!std::filesystem::equivalent(input, flags.out, absent)) continue;
    throw std::invalid_argument(fmt::format("the output would replace the input {}", input));
  }
}

void predict(const pinn::Runtime& runtime, const PredictFlags& flags) {
  const bool is_first = runtime.rank() == 0;
  std::unique_ptr<pinn::Network> network;
  Tensor x;
  pinn::detail::together(runtime.communicator(), [&] {
    if (is_first) check_output(flags);
    network = std::make_unique<pinn::Network>(pinn::load(flags.model));
    if (is_first) x = pinn::detail::read_points(flags.points, network->dim(), flags.columns);
  });
  pinn::Operator op;
  if (flags.gradient || flags.laplacian) op = std::bind_front(outputs, flags);
  const Tensor all = pinn::predict(runtime, *network, x, op);
  if (!is_first) return;
  pinn::detail::write_quantities(flags.out,
                                 quantities_in(all, flags, x, network->fnn().layers().back()));
  fmt::print("pinn: {}; wrote {} rows to {}\n", runtime.description(), x.size(0), flags.out);
}

}  // namespace

int main(int argc, char** argv) try {
  const PredictFlags flags = parse(argc, argv);
  const pinn::Runtime runtime;
  if (flags.exit_status) {
    if (runtime.rank() == 0) (flags.exit_status == 0 ? std::cout : std::cerr) << flags.message;
    return *flags.exit_status;
  }
  predict(runtime, flags);
} catch (...) {
  std::cerr << "pinn-predict: " + pinn::detail::message_of(std::current_exception()) + '\n';
  return 1;
}
