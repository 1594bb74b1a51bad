#include <utility>

#include <ATen/ops/empty.h>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/taylor.hpp>

namespace pinn::detail {

TaylorEvaluator::TaylorEvaluator(FNN fnn, Equations equations, int threads, const Kernel& kernel)
    : FusedEvaluator(std::move(fnn), std::move(equations)), sweeper_(threads, kernel) {}

std::shared_ptr<const CommandList> TaylorEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  planning().refresh(request);
  const std::pair wanted(planning().revision(), request.parameters.scalar_type());
  if (std::exchange(laid_out_, wanted) != wanted) {
    layout_ = sweeper_.allocate(planning().network(), request, planning().plan());
  }
  const Sweeper::Pass pass{request, planning().plan(), layout_};
  sweeper_.run(planning().network(), {&pass, 1}, request.losses);
  return nullptr;
}

Jacobian TaylorEvaluator::jacobian(const Request& request) {
  planning().refresh(request);
  const Architecture& network = planning().network();
  Jacobian jacobian;
  for (const Plan& plan : planning().plans_of_jacobian()) {
    const Layout layout = sweeper_.allocate(network, request, plan);
    const Sweeper::Pass pass{
        .request = request,
        .plan = plan,
        .layout = layout,
        .factors = at::empty({request.points.size(0), factor_count(network, plan)},
                             request.points.options())};
    sweeper_.run(network, {&pass, 1}, request.losses);
    jacobian.push_back(rows_in(pass.factors, network, plan, request.parameters));
  }
  return jacobian;
}

}  // namespace pinn::detail
