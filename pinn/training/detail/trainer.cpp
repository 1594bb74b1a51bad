#include <algorithm>
#include <stdexcept>
#include <utility>

#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/run.hpp>
#include <pinn/training/detail/trainer.hpp>
#include <pinn/training/detail/warnings.hpp>

namespace pinn::detail {

Trainer::Trainer(DevicePool& pool, std::vector<Replica>& replicas, const Optimizer& optimizer,
                 CompileOptions options)
    : pool_(pool),
      replicas_(replicas),
      optimizer_(optimizer),
      options_(std::move(options)),
      workers_(replicas.size()) {
  make_workers();
  announce();
}

void Trainer::make_workers() {
  pool_.each(
      [&](int i) { workers_[i] = std::make_unique<Worker>(replicas_[i], optimizer_, options_); });
}

CompileOptions Trainer::present_options() const {
  CompileOptions options = options_;
  options.named_weights.clear();
  options.loss_weights.clear();
  if (lead().loss().has_given_weights()) options.loss_weights = lead().loss().weights();
  return options;
}

void Trainer::rebuild() {
  options_ = present_options();
  make_workers();
}

void Trainer::restate(const PDE& problem) {
  for (Replica& replica : replicas_) replica.problem = problem;
  rebuild();
}

void Trainer::set_optimizer(const Optimizer& optimizer) {
  each([&](Worker& worker) { worker.set_optimizer(optimizer); });
  optimizer_ = optimizer;
}

std::string Trainer::engine() const {
  const std::vector<Term>& terms = lead().loss().terms();
  if (std::ranges::all_of(terms, &Term::on_taylor)) return "taylor";
  return std::ranges::any_of(terms, &Term::on_taylor) ? "mixed" : "autograd";
}

State Trainer::state() { return is_model_parallel() ? each(&Worker::state) : lead().state(); }

void Trainer::say(std::string_view line) const {
  if (log() != nullptr) *log() << "pinn: " << line << '\n' << std::flush;
}

void Trainer::announce() {
  const Replica& replica = lead().replica();
  const bool on_vectors = engine() != "autograd" && !replica.device_context.queues;
  say(fmt::format("{}; {} engine{}, {}, {} weights, {} points", config().description, engine(),
                  on_vectors ? fmt::format(" ({})", chosen_kernel().name) : "",
                  name_of(replica.options.precision), weight_count(replica.ownership->whole()),
                  lead().loss().pde().points().total()));
  for (const std::string& remark : lead().loss().remarks()) say(remark);
  if (log() != nullptr) {
    for (const std::string& warning : warnings_of(replica, lead().loss())) {
      say("warning: " + warning);
    }
  }
  if (!replica.options.log_placement) return;
  const std::vector<std::string> lines = each([](const Worker& worker) {
    return gather_texts(*worker.replica().device_context.hosts, worker.placement());
  });
  if (log() != nullptr) *log() << fmt::format("{}", fmt::join(lines, "")) << std::flush;
}

void Trainer::require_idle(std::string_view action) const {
  if (training_) throw std::logic_error(fmt::format("a callback cannot call {}", action));
}

TrainResult Trainer::train(const TrainOptions& options) {
  require_idle("train");
  training_ = true;
  const auto on_exit = c10::make_scope_exit([&] { training_ = false; });
  return Run(*this, options).finish();
}

}  // namespace pinn::detail
