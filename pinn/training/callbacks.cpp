#include <numeric>
#include <stdexcept>

#include <pinn/training/callbacks.hpp>

namespace pinn {

const Step::Figures& Step::figures() const {
  if (!figures_) figures_ = fetch_();
  return *figures_;
}

double Step::loss() const { return std::accumulate(losses().begin(), losses().end(), 0.0); }

void Resampler::operator()(Step& step) const {
  if (period < 0) throw std::invalid_argument("a Resampler's period cannot be negative");
  if (period == 0 || step.number() % period != 0) return;
  if (interior) step.resample(Region::interior);
  if (boundary) step.resample(Region::boundary);
}

void EarlyStopping::operator()(Step& step) const {
  if (patience < 1) throw std::invalid_argument("EarlyStopping's patience must be at least 1");
  if (step.since_best() >= patience) step.stop();
}

}  // namespace pinn
