#include <pinn/training/detail/term.hpp>

#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/examine.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t examined_points = 1024;

}  // namespace

Term::Term(const Replica& replica, TermSource source, Engine engine)
    : replica_(replica), source_(std::move(source)) {
  choose_engine(engine);
  if (!pointwise_) source_.spread = Spread::replicated;
  load_points();
}

void Term::choose_engine(Engine engine) {
  const PointSet set = source_.points(Split::train);
  const auto examine = [&](const Points& points) {
    return Examination(replica_.fnn, source_.equations,
                       to_tensor(points, replica_.parameters.scalar_type()));
  };
  std::optional<Examination> examination;
  try {
    examination.emplace(examine(set.some(examined_points)));
    pointwise_ = examination->is_pointwise();
  } catch (const std::exception&) {
    // It may hold an array with a row for each point, and so need them all.
    if (set.size <= examined_points) throw;
    examination.emplace(examine(set.all()));
    pointwise_ = false;
  }
  source_.equations.count = examination->count();

  std::optional<std::string> obstacle;
  if (!pointwise_) {
    obstacle = "needs all of its points at once";
  } else if (engine != Engine::autograd) {
    obstacle = examination->taylor_obstacle();
  }
  if (obstacle && engine == Engine::taylor) {
    throw std::invalid_argument(fmt::format(
        "the taylor engine cannot run \"{}\": it {}; use the automatic engine", name(), *obstacle));
  }
  if (obstacle) {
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
  const Points points = sharded ? set.make(shard_of(set.size, replica_.runtime.rank(), ranks)) : set.all();
  return {.points = to_tensor(points, replica_.parameters.scalar_type()),
          .share = 1 / (static_cast<double>(set.size) * (sharded ? 1 : ranks))};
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
