#include <ATen/ops/tensor.h>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/layerwise/row_sums.hpp>
#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

RowSums::RowSums(const Sources& sources, at::Device device) {
  std::vector<std::int64_t> targets;
  std::vector<std::int64_t> starts{0};
  std::vector<std::int64_t> all;
  for (const auto& [target, rows] : sources) {
    targets.push_back(target);
    all.insert(all.end(), rows.begin(), rows.end());
    starts.push_back(std::ssize(all));
  }
  targets_ = copy_to(device, at::tensor(targets, at::kLong));
  starts_ = copy_to(device, at::tensor(starts, at::kLong));
  sources_ = copy_to(device, at::tensor(all, at::kLong));
}

Command RowSums::command(Phase phase, const Tensor& to, const Tensor& from, bool adds) const {
  return {phase, [=, *this] {
            with_number_type(to, [&]<class T>(T) {
              launch(to.device(), targets_.numel() * to.size(1),
                     SumRows<T>{.to = {to.data_ptr<T>(), to.stride(0), to.stride(1)},
                                .from = {from.data_ptr<T>(), from.stride(0), from.stride(1)},
                                .columns = to.size(1),
                                .targets = targets_.data_ptr<std::int64_t>(),
                                .starts = starts_.data_ptr<std::int64_t>(),
                                .sources = sources_.data_ptr<std::int64_t>(),
                                .adds = adds});
            });
          }};
}

}  // namespace pinn::detail
