#include <pinn/detail/support/names.hpp>
#include <pinn/geometry/draw.hpp>

namespace pinn {
namespace {

constexpr detail::Names<Sequence, 6> names{{{"pseudo", Sequence::pseudo},
                                            {"uniform", Sequence::grid},
                                            {"Halton", Sequence::halton},
                                            {"Hammersley", Sequence::hammersley},
                                            {"Sobol", Sequence::sobol},
                                            {"LHS", Sequence::latin_hypercube}}};

}  // namespace

Sequence sequence_named(std::string_view name) {
  return detail::value_named(names, name, "point distribution");
}

std::string_view name_of(Sequence sequence) {
  return detail::name_of(names, sequence == Sequence::early_sobol ? Sequence::sobol : sequence);
}

}  // namespace pinn
