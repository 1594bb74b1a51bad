#include <algorithm>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/examine.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/term.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t examined_points = 1024;
constexpr std::int64_t most_points_at_once = 1'000'000;

Findings examine(const Replica& replica, const TermSource& source) {
  const PointSet set = source.points(Split::train);
  const at::ScalarType dtype = replica.parameters.scalar_type();
  try {
    return examine(replica.fnn, source.equations, to_tensor(set.some(examined_points), dtype));
  } catch (const AccidentalBroadcast&) {
    throw;
  } catch (const std::exception&) {
    // It may hold an array with a row for each point, and so need them all.
    if (set.size <= examined_points || set.size > most_points_at_once) throw;
    return {.equations =
                count_equations(replica.fnn, source.equations, to_tensor(set.all(), dtype))};
  }
}

}  // namespace

Term::Term(const Replica& replica, TermSource source, Engine engine)
    : replica_(replica), source_(std::move(source)) {
  const Findings findings = examine(replica, source_);
  source_.equations.count = findings.equations;
  pointwise_ = findings.pointwise;
  if (!pointwise_) source_.spread = Spread::replicated;
  choose_engine(engine, findings.obstacle);
  load_points();
}

void Term::choose_engine(Engine engine, const std::optional<std::string>& obstacle) {
  if (obstacle && engine == Engine::taylor) {
    throw std::invalid_argument(fmt::format(
        "the taylor engine cannot run \"{}\": it {}; use the automatic engine", name(), *obstacle));
  }
  if (obstacle && (engine == Engine::automatic || !pointwise_)) {
    remark_ = fmt::format("\"{}\" runs on autograd{}: it {}", name(),
                          pointwise_ ? "" : ", whole on every rank", *obstacle);
  }
  on_taylor_ = !obstacle && engine != Engine::autograd;
  if (on_taylor_) {
    evaluator_ = std::make_unique<TaylorEvaluator>(replica_.fnn, source_.equations,
                                                   replica_.runtime.threads());
  } else {
    evaluator_ = std::make_unique<AutogradEvaluator>(replica_.fnn, source_.equations,
                                                     pointwise_ ? Blocks::small : Blocks::whole);
  }
}

Term::Batch Term::batch_of(Split split) const {
  // Equations that are tied to their points cannot be tested on others.
  const PointSet set = source_.points(pointwise_ ? split : Split::train);
  const int ranks = replica_.runtime.ranks();
  const bool sharded = source_.spread == Spread::sharded;
  const Shard mine =
      sharded ? shard_of(set.size, replica_.runtime.rank(), ranks) : Shard{0, set.size};
  try {
    return {.points = to_tensor(set.make(mine), replica_.parameters.scalar_type()),
            .share = 1 / (static_cast<double>(set.size) * (sharded ? 1 : ranks))};
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(
        fmt::format("not enough memory for this rank's {} points of \"{}\"", mine.size(), name()));
  }
}

void Term::load_points() {
  train_ = batch_of(Split::train);
  test_ = {};
}

std::vector<double> Term::evaluate(Split split, std::span<const double> weights,
                                   const Tensor& gradient) {
  if (split == Split::test && !test_.points.defined()) test_ = batch_of(split);
  const Batch& batch = split == Split::train ? train_ : test_;
  std::vector<double> factors(weights.begin(), weights.end());
  for (double& factor : factors) factor *= batch.share;
  try {
    std::vector<double> losses =
        evaluator_->evaluate({replica_.parameters, batch.points, factors, gradient});
    std::ranges::transform(losses, factors, losses.begin(), std::multiplies());
    return losses;
  } catch (const Uncovered& reason) {
    throw std::runtime_error(fmt::format(
        "\"{}\" has changed since compile, and the taylor engine cannot run it now: it {}; "
        "compile again",
        name(), reason.what()));
  }
}

}  // namespace pinn::detail
