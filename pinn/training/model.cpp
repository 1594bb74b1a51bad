#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/settings.hpp>
#include <pinn/training/detail/trainer.hpp>
#include <pinn/training/model.hpp>

namespace pinn {
namespace {

ModelOptions agreed(detail::Communicator& ranks, ModelOptions options) {
  options.seed = std::stoull(detail::from_rank_0(ranks, std::to_string(options.seed)));
  options.log_placement = detail::from_rank_0(ranks, options.log_placement ? "on" : "") == "on";
  if (ranks.rank() != 0) options.log = nullptr;
  return options;
}

}  // namespace

struct Model::State {
  Runtime runtime;
  /// One for each device of this process.
  std::vector<detail::Replica> replicas;
  std::unique_ptr<detail::Trainer> trainer;

  [[nodiscard]] const detail::Replica& lead() const { return replicas.front(); }

  [[nodiscard]] detail::Trainer& compiled() const {
    if (!trainer) throw std::logic_error("the model is not compiled: call compile first");
    return *trainer;
  }

  /// Collective. Gives every replica rank 0's `weights`.
  void set_weights(const Tensor& weights) const {
    const Tensor shared = detail::from_rank_0(runtime.communicator(), weights);
    runtime.team().each([&](int i) { replicas[i].parameters.copy_(shared); });
  }
};

Model::Model(const Runtime& runtime, const PDE& problem, const FNN& fnn,
             const ModelOptions& options)
    : state_(std::make_unique<State>(runtime)) {
  detail::Communicator& ranks = runtime.communicator();
  const ModelOptions shared = agreed(ranks, options);
  const Tensor weights =
      detail::initial_parameters(fnn, shared.seed, detail::dtype_of(shared.precision));
  for (const detail::Member& member : runtime.team().members()) {
    state_->replicas.push_back({.member = member,
                                .shard = member.hosts->rank(),
                                .shards = member.hosts->size(),
                                .threads = runtime.threads(),
                                .problem = problem,
                                .fnn = fnn,
                                .options = shared,
                                .sampler = {problem, shared.seed, runtime.replicas()},
                                .parameters = detail::copy_to(member.device, weights)});
  }
  detail::require_same(
      ranks, fmt::format("{}normalization: {} and {}", detail::settings_of(state_->lead()),
                         fnn.normalization().mean, fnn.normalization().variance));
  state_->set_weights(weights);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

void Model::compile(const Adam& optimizer, const CompileOptions& options) {
  if (state_->trainer) state_->trainer->require_idle("compile");
  state_->trainer =
      std::make_unique<detail::Trainer>(runtime().team(), state_->replicas, optimizer, options);
}

TrainResult Model::train(const TrainOptions& options) { return state_->compiled().train(options); }

void Model::restore_best() {
  state_->compiled().require_idle("restore_best");
  state_->compiled().each(&detail::Worker::restore_best);
}

Evaluation Model::evaluate() { return state_->compiled().each(&detail::Worker::evaluate); }

Network Model::network() const { return state_->lead().network(); }

Tensor Model::predict(const Tensor& x, const Operator& op) const {
  return state_->lead().network(state_->lead().member.device).predict(x, op);
}

Tensor Model::predict(const Points& x, const Operator& op) const {
  return predict(detail::to_tensor(x, at::kDouble), op);
}

void Model::save(const std::filesystem::path& path) const {
  detail::together(runtime().communicator(), [&] {
    if (runtime().rank() != 0) return;
    detail::Hdf5Writer file(path, detail::model_format);
    detail::add_network(file, network(), problem().geometry());
    file.commit();
  });
}

void Model::restore(const std::filesystem::path& path) {
  const detail::Replica& lead = state_->lead();
  Tensor weights;
  detail::together(runtime().communicator(), [&] {
    if (runtime().rank() != 0) return;
    weights = detail::naming_file(path, [&] {
      return detail::read_weights_of(lead.fnn, detail::open_model(path),
                                     lead.parameters.scalar_type());
    });
  });
  state_->set_weights(weights);
  if (state_->trainer) state_->trainer->each(&detail::Worker::reset_optimizer);
}

const Runtime& Model::runtime() const { return state_->runtime; }

const PDE& Model::problem() const { return state_->lead().problem; }

const ModelOptions& Model::options() const { return state_->lead().options; }

std::string Model::engine() const { return state_->compiled().engine(); }

}  // namespace pinn
