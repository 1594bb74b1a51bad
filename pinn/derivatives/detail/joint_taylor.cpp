#include <algorithm>

#include <pinn/derivatives/detail/joint_taylor.hpp>

namespace pinn::detail {
namespace {

/// Plans must have lasted this many requests before a sweep bets on them. At most one sweep in so
/// many is then done twice.
constexpr std::int64_t least_calm = 32;

}  // namespace

bool JointTaylorEvaluator::is_prepared_for(const JointRequest& request) const {
  return std::ranges::equal(request.terms, terms_, [](const auto& term, const Prepared& prepared) {
    return &term.planning() == prepared.planning && term.planning().revision() == prepared.revision;
  });
}

void JointTaylorEvaluator::prepare(const JointRequest& request) {
  calm_ = 0;
  terms_.clear();
  for (const JointRequest::Term& term : request.terms) {
    const Planning& planning = term.planning();
    terms_.push_back({&planning, planning.revision(), planning.plan(),
                      sweeper_.allocate(planning.network(), term.request, planning.plan())});
  }
}

void JointTaylorEvaluator::sweep(const JointRequest& request,
                                 const std::function<void()>& meanwhile) {
  std::vector<Sweeper::Pass> passes;
  for (auto prepared = terms_.begin(); const JointRequest::Term& term : request.terms) {
    passes.push_back({term.request, prepared->plan, prepared->layout, term.first_equation});
    ++prepared;
  }
  request.losses.zero_();
  request.gradient.zero_();
  sweeper_.run(request.terms.front().planning().network(), passes, request.losses, meanwhile);
}

std::shared_ptr<const CommandList> JointTaylorEvaluator::begin(const JointRequest& request) {
  // A profile needs its phases one after another.
  if (++calm_ > least_calm && Timeline::current() == nullptr && is_prepared_for(request)) {
    sweep(request, [&] { request.record(request); });
    if (is_prepared_for(request)) return nullptr;
  } else {
    request.record(request);
  }
  if (!is_prepared_for(request)) prepare(request);
  sweep(request, {});
  return nullptr;
}

}  // namespace pinn::detail
