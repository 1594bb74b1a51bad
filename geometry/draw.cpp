#include <pinn/geometry/detail/names.hpp>
#include <pinn/geometry/draw.hpp>

namespace pinn {

Sequence sequence_named(std::string_view name) {
  static constexpr detail::Names<Sequence, 6> names{{{"pseudo", Sequence::pseudo},
                                                     {"uniform", Sequence::grid},
                                                     {"Halton", Sequence::halton},
                                                     {"Hammersley", Sequence::hammersley},
                                                     {"Sobol", Sequence::sobol},
                                                     {"LHS", Sequence::latin_hypercube}}};
  return detail::value_named(names, name, "point distribution");
}

}  // namespace pinn
