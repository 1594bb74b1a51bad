#include <pinn/detail/support/names.hpp>
#include <pinn/optim/optimizer.hpp>

namespace pinn {

std::string_view text_of(Stop stop) {
  static constexpr detail::Names<Stop, 9> texts{
      {{"all iterations are done", Stop::iterations},
       {"the evaluations are used up", Stop::evaluations},
       {"the time is up", Stop::time_limit},
       {"a callback asked for it", Stop::callback},
       {"the gradient is within its tolerance", Stop::small_gradient},
       {"the loss has levelled off", Stop::small_decrease},
       {"no step lowers the loss in this precision", Stop::no_progress},
       {"the residual is within its tolerance", Stop::tolerance},
       {"the estimated error is within its target", Stop::error}}};
  return detail::name_of(texts, stop);
}

}  // namespace pinn
