#include <utility>

#include <pinn/geometry/detail/term.hpp>

namespace pinn::detail {
namespace {

using Op = Formula::Op;

bool has_operands(const Formula::Step& step) {
  return step.op != Op::coordinate && step.op != Op::constant;
}

}  // namespace

Term::Term(std::shared_ptr<Steps> steps, const Formula::Step& step)
    : steps_(std::move(steps)), index_(static_cast<int>(steps_->size())) {
  steps_->push_back(step);
}

std::vector<Term> Term::coordinates(int dim) {
  const auto steps = std::make_shared<Steps>();
  std::vector<Term> x(dim, 0.0);
  for (int axis = 0; axis < dim; ++axis) x[axis] = Term(steps, {Op::coordinate, axis, 0, 0});
  return x;
}

Formula Term::formula() const {
  std::vector<bool> needed(index_ + 1);
  needed[index_] = true;
  for (int i = index_; i >= 0; --i) {
    const Formula::Step& step = (*steps_)[i];
    if (needed[i] && has_operands(step)) needed[step.a] = needed[step.b] = true;
  }
  Formula formula;
  std::vector<int> place(index_ + 1);
  for (int i = 0; i <= index_; ++i) {
    if (!needed[i]) continue;
    Formula::Step step = (*steps_)[i];
    if (has_operands(step))
      step = {step.op, place[step.a], step.op == Op::sqrt ? 0 : place[step.b], 0};
    place[i] = static_cast<int>(formula.steps.size());
    formula.steps.push_back(step);
  }
  return formula;
}

Term Term::apply(Op op, const Term& a, const Term& b) {
  const auto& steps = a.steps_ ? a.steps_ : b.steps_;
  const auto index_of = [&](const Term& term) {
    return term.steps_ ? term.index_ : Term(steps, {Op::constant, 0, 0, term.constant_}).index_;
  };
  return {steps, {op, index_of(a), index_of(b), 0}};
}

Term operator+(const Term& a, const Term& b) {
  if (a.is(0)) return b;
  return b.is(0) ? a : Term::apply(Op::add, a, b);
}

Term operator-(const Term& a, const Term& b) {
  return b.is(0) ? a : Term::apply(Op::subtract, a, b);
}

Term operator*(const Term& a, const Term& b) {
  if (a.is(0) || b.is(1)) return a;
  return a.is(1) || b.is(0) ? b : Term::apply(Op::multiply, a, b);
}

Term operator/(const Term& a, const Term& b) { return b.is(1) ? a : Term::apply(Op::divide, a, b); }

Term sqrt(const Term& a) { return Term::apply(Op::sqrt, a, a); }

Term atan2(const Term& a, const Term& b) { return Term::apply(Op::atan2, a, b); }

Term along(std::span<const Term> x, const Point& origin, const Point& direction) {
  Term sum = 0;
  for (Eigen::Index a = 0; a < origin.size(); ++a) sum = sum + (x[a] - origin[a]) * direction[a];
  return sum;
}

Term both(const Term& f, const Term& g, double size) {
  const Term s = square(f / size) + square(g / size);
  // 1e-14 keeps three derivatives of the root within the range of float32.
  return (f + g - size * sqrt(s + 1e-14)) * s / (s + 1e-4);
}

}  // namespace pinn::detail
