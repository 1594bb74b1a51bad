#include <numbers>
#include <unordered_map>

#include <pinn/derivatives/detail/tracing/elementwise.hpp>

namespace pinn::detail {
namespace {

using Args = std::span<const Expr>;
using std::numbers::ln10, std::numbers::ln2, std::numbers::pi, std::numbers::sqrt2;

// NOLINTBEGIN(modernize-avoid-c-style-cast): it mistakes the template argument for a cast
template <Op Operation>
constexpr Elementwise unary{1, [](Args a) { return apply(Operation, a[0]); }};
template <Op Operation>
constexpr Elementwise binary{2, [](Args a) { return apply(Operation, a[0], a[1]); }};
// NOLINTEND(modernize-avoid-c-style-cast)

Expr is_false(Expr a) { return equal(a, a.like(0)); }
Expr at_most(Expr a, Expr b) { return less(a, b) + equal(a, b); }
Expr sign(Expr a) { return less(a.like(0), a) - less(a, a.like(0)); }

/// Returns the maximum. A tie takes the mean, so that each side gets half the derivative.
Expr larger(Args a) {
  return select(less(a[0], a[1]), a[1], select(less(a[1], a[0]), a[0], 0.5 * (a[0] + a[1])));
}

Expr smaller(Args a) {
  return select(less(a[0], a[1]), a[0], select(less(a[1], a[0]), a[1], 0.5 * (a[0] + a[1])));
}

Expr clamp(Expr a, Expr low, Expr high) {
  if (low.id != none) a = select(less(a, low), low, a);
  return high.id == none ? a : select(less(high, a), high, a);
}

Expr remainder(Args a) { return a[0] - a[1] * apply(Op::floor, a[0] / a[1]); }

/// Arguments: the input, beta, and the threshold past which it is the identity.
Expr softplus(Args a) {
  const Expr scaled = a[0] * a[1];
  return select(less(a[2], scaled), a[0], apply(Op::log1p, apply(Op::exp, scaled)) / a[1]);
}

// clang-format off
const std::unordered_map<std::string_view, Elementwise>& table() {
  static const std::unordered_map<std::string_view, Elementwise> operators{
      {"sin", unary<Op::sin>},     {"cos", unary<Op::cos>},     {"asin", unary<Op::asin>},
      {"atan", unary<Op::atan>},   {"sinh", unary<Op::sinh>},   {"cosh", unary<Op::cosh>},
      {"tanh", unary<Op::tanh>},   {"exp", unary<Op::exp>},     {"expm1", unary<Op::expm1>},
      {"log", unary<Op::log>},     {"log1p", unary<Op::log1p>}, {"sqrt", unary<Op::sqrt>},
      {"erf", unary<Op::erf>},     {"floor", unary<Op::floor>}, {"sigmoid", unary<Op::sigmoid>},
      {"mul", binary<Op::multiply>}, {"div", binary<Op::divide>}, {"atan2", binary<Op::atan2>},
      {"lt", binary<Op::less>},    {"eq", binary<Op::equal>},
      {"clone",       {1, [](Args a) { return a[0]; }}},
      {"_to_copy",    {1, [](Args a) { return a[0]; }}},
      {"add",         {3, [](Args a) { return a[0] + a[2] * a[1]; }}},
      {"sub",         {3, [](Args a) { return a[0] - a[2] * a[1]; }}},
      {"rsub",        {3, [](Args a) { return a[1] - a[2] * a[0]; }}},
      {"neg",         {1, [](Args a) { return -a[0]; }}},
      {"reciprocal",  {1, [](Args a) { return 1.0 / a[0]; }}},
      {"addcmul",     {4, [](Args a) { return a[0] + a[3] * a[1] * a[2]; }}},
      {"lerp",        {3, [](Args a) { return a[0] + a[2] * (a[1] - a[0]); }}},
      {"pow",         {2, [](Args a) { return pow(a[0], a[1]); }}},
      {"rsqrt",       {1, [](Args a) { return 1.0 / apply(Op::sqrt, a[0]); }}},
      {"hypot",       {2, [](Args a) { return apply(Op::sqrt, a[0] * a[0] + a[1] * a[1]); }}},
      {"tan",         {1, [](Args a) { return apply(Op::sin, a[0]) / apply(Op::cos, a[0]); }}},
      {"acos",        {1, [](Args a) { return pi / 2 - apply(Op::asin, a[0]); }}},
      {"log2",        {1, [](Args a) { return 1 / ln2 * apply(Op::log, a[0]); }}},
      {"log10",       {1, [](Args a) { return 1 / ln10 * apply(Op::log, a[0]); }}},
      {"ceil",        {1, [](Args a) { return -apply(Op::floor, -a[0]); }}},
      {"remainder",   {2, remainder}},
      {"sign",        {1, [](Args a) { return sign(a[0]); }}},
      {"sgn",         {1, [](Args a) { return sign(a[0]); }}},
      {"abs",         {1, [](Args a) { return sign(a[0]) * a[0]; }}},
      {"maximum",     {2, larger}},
      {"minimum",     {2, smaller}},
      {"clamp",       {3, [](Args a) { return clamp(a[0], a[1], a[2]); }}},
      {"clamp_min",   {2, [](Args a) { return clamp(a[0], a[1], {}); }}},
      {"clamp_max",   {2, [](Args a) { return clamp(a[0], {}, a[1]); }}},
      {"relu",        {1, [](Args a) { return select(at_most(a[0], a[0].like(0)), a[0].like(0), a[0]); }}},
      {"silu",        {1, [](Args a) { return a[0] * apply(Op::sigmoid, a[0]); }}},
      {"gelu",        {1, [](Args a) { return 0.5 * a[0] * (1.0 + apply(Op::erf, 1 / sqrt2 * a[0])); }}},
      {"softplus",    {3, softplus}},
      {"where",       {3, [](Args a) { return select(a[0], a[1], a[2]); }}},
      {"masked_fill", {3, [](Args a) { return select(a[1], a[2], a[0]); }}},
      {"gt",          {2, [](Args a) { return less(a[1], a[0]); }}},
      {"le",          {2, [](Args a) { return at_most(a[0], a[1]); }}},
      {"ge",          {2, [](Args a) { return at_most(a[1], a[0]); }}},
      {"ne",          {2, [](Args a) { return is_false(equal(a[0], a[1])); }}},
      {"logical_not", {1, [](Args a) { return is_false(a[0]); }}},
      {"logical_and", {2, [](Args a) { return is_false(is_false(a[0]) + is_false(a[1])); }}},
      {"logical_or",  {2, [](Args a) { return is_false(is_false(a[0]) * is_false(a[1])); }}}};
  return operators;
}
// clang-format on

}  // namespace

const Elementwise* find_elementwise(std::string_view name) {
  const auto found = table().find(name);
  return found == table().end() ? nullptr : &found->second;
}

}  // namespace pinn::detail
