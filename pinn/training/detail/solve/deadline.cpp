#include <algorithm>
#include <cmath>
#include <utility>

#include <ATen/ops/tensor.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/training/detail/solve/deadline.hpp>

namespace pinn::detail {

Deadline::Deadline(Communicator& ranks, double start, double limit)
    : ranks_(ranks), start_(start), limit_(limit), lap_began_(start) {}

void Deadline::on_signal(std::function<void(int signal)> leave) {
  signals_ = std::make_unique<SignalWatch>();
  leave_ = std::move(leave);
}

bool Deadline::allows(double seconds) {
  // The end of a stage, the kept weights and their held-out loss each take an evaluation.
  const bool is_late = elapsed() + seconds + estimate_ + 3 * evaluation_ > limit_;
  const int signal = signals_ ? signals_->take() : 0;
  const Tensor flags = at::tensor({is_late ? 1.0 : 0.0, signal != 0 ? 1.0 : 0.0}, at::kDouble);
  ranks_.allreduce(flags);
  const std::vector<double> counts = values_of(flags);
  if (counts[1] > 0) leave_(signal);
  return counts[0] == 0;
}

bool Deadline::is_before(double share) {
  return allows(step_ + (std::isfinite(limit_) ? (1 - share) * limit_ : 0));
}

void Deadline::start_lap() { lap_began_ = now(); }

void Deadline::end_lap_of_step() {
  step_ = std::max(now() - lap_began_, 0.9 * step_);
  start_lap();
}

void Deadline::end_lap_of_evaluation() {
  evaluation_ = now() - lap_began_;
  start_lap();
}

void Deadline::note_estimate(double seconds, bool is_measured) {
  estimate_ = seconds;
  if (is_measured) lap_began_ += seconds;
}

double Deadline::elapsed() const { return now() - start_; }

}  // namespace pinn::detail
