#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/trainer.hpp>
#include <pinn/training/model.hpp>

namespace pinn {
namespace {

/// Where a saved model records what its transforms do.
Tensor probe_points(const Geometry& geometry, at::ScalarType dtype) {
  const Draw draw{.total = 16, .sequence = Sequence::latin_hypercube};
  return detail::to_tensor(geometry.sample(Region::interior, draw), dtype);
}

void check_same_shape(const FNN& saved, const FNN& wanted, const std::filesystem::path& path) {
  if (saved.layers() == wanted.layers() && saved.activation() == wanted.activation()) return;
  throw std::invalid_argument(
      fmt::format("{} holds a network {} with {}, but the model's is {} with {}", path.string(),
                  saved.layers(), saved.activation(), wanted.layers(), wanted.activation()));
}

}  // namespace

struct Model::State {
  detail::Replica replica;
  std::unique_ptr<detail::Trainer> trainer;

  [[nodiscard]] detail::Communicator& ranks() const { return replica.runtime.communicator(); }

  [[nodiscard]] detail::Trainer& compiled() const {
    if (!trainer) throw std::logic_error("the model is not compiled: call compile first");
    return *trainer;
  }
};

Model::Model(const Runtime& runtime, const PDE& problem, const FNN& fnn,
             const ModelOptions& options) {
  detail::Communicator& ranks = runtime.communicator();
  const at::ScalarType dtype = detail::dtype_of(options.precision);
  const PDEOptions& points = problem.options();
  detail::require_same(
      ranks, fmt::format("layers {}, {}, {} precision, {} domain, {} boundary and {} test points",
                         fnn.layers(), fnn.activation(), c10::toString(dtype), points.num_domain,
                         points.num_boundary, points.num_test));
  ModelOptions agreed = options;
  agreed.seed = std::stoull(detail::from_rank_0(ranks, std::to_string(options.seed)));
  if (ranks.rank() != 0) agreed.log = nullptr;

  const Tensor parameters = detail::initial_parameters(fnn, agreed.seed, dtype);
  ranks.broadcast(parameters, 0);
  state_ = std::make_unique<State>(
      detail::Replica{.runtime = runtime,
                      .problem = problem,
                      .fnn = fnn,
                      .options = agreed,
                      .sampler = detail::Sampler(problem, agreed.seed, ranks.size()),
                      .parameters = parameters});
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

void Model::compile(const Adam& optimizer, const CompileOptions& options) {
  if (state_->trainer) state_->trainer->require_idle("compile");
  state_->trainer = std::make_unique<detail::Trainer>(state_->replica, optimizer, options);
}

TrainResult Model::train(const TrainOptions& options) { return state_->compiled().train(options); }

void Model::restore_best() { state_->compiled().restore_best(); }

Evaluation Model::evaluate() { return state_->compiled().evaluate(); }

Network Model::network() const {
  return {state_->replica.fnn, state_->replica.parameters, problem().geometry().dim()};
}

void Model::save(const std::filesystem::path& path) const {
  detail::together(state_->ranks(), [&] {
    if (runtime().rank() != 0) return;
    const at::ScalarType dtype = state_->replica.parameters.scalar_type();
    detail::write_model(path, network(), probe_points(problem().geometry(), dtype));
  });
}

void Model::restore(const std::filesystem::path& path) {
  const detail::Replica& replica = state_->replica;
  detail::together(state_->ranks(), [&] {
    if (runtime().rank() != 0) return;
    const Network saved =
        detail::read_model(path, replica.fnn.transforms(), replica.parameters.scalar_type());
    check_same_shape(saved.fnn(), replica.fnn, path);
    replica.parameters.copy_(saved.parameters());
  });
  state_->ranks().broadcast(replica.parameters, 0);
  if (state_->trainer) state_->trainer->reset_optimizer();
}

const Runtime& Model::runtime() const { return state_->replica.runtime; }

const PDE& Model::problem() const { return state_->replica.problem; }

const ModelOptions& Model::options() const { return state_->replica.options; }

std::string Model::engine() const { return state_->compiled().engine(); }

}  // namespace pinn
