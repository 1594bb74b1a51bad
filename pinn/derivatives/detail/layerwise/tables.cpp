#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/layerwise/tables.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

/// Room for a program to grow. A constant that is 0 or 1, or equal to another, saves a step, but
/// may later change.
constexpr std::size_t spare_steps = 8;

template <class Item>
Tensor room_for(std::size_t count, at::Device device) {
  return at::empty({static_cast<std::int64_t>(count * sizeof(Item))},
                   at::TensorOptions(at::kByte).device(device));
}

template <class Item>
std::span<const Item> items_in(const Tensor& bytes) {
  return {static_cast<const Item*>(bytes.const_data_ptr()), bytes.nbytes() / sizeof(Item)};
}

}  // namespace

Tables::Code::Code(const Program& program, at::Device device)
    : steps(room_for<Node>(program.steps.size() + spare_steps, device)),
      results(room_for<int>(program.results.size(), device)) {}

ProgramView Tables::Code::view() const { return {items_in<Node>(steps), items_in<int>(results)}; }

void Tables::Code::fill(Program program) const {
  program.steps.resize(view().steps.size(), {.op = Op::constant, .operands = {0, 0, 0}});
  copy_into(steps, at::from_blob(program.steps.data(), steps.sizes(), at::kByte));
  copy_into(results, at::from_blob(program.results.data(), results.sizes(), at::kByte));
}

Tables::Tables(const Plan& plan, std::span<const double> weights, const Tensor& like)
    : channels_(plan.channels),
      variables_(plan.variables),
      inputs_(plan.inputs, like.device()),
      residuals_(plan.residuals, like.device()),
      weights_(like.new_empty({std::ssize(weights)})) {
  fill(plan, weights);
}

bool Tables::have_room_for(const Plan& plan) const {
  const auto fits = [](const Program& program, ProgramView room) {
    return program.steps.size() <= room.steps.size() &&
           program.results.size() == room.results.size();
  };
  return plan.channels == channels_ && fits(plan.inputs, inputs()) &&
         fits(plan.residuals, residuals());
}

void Tables::fill(const Plan& plan, std::span<const double> weights) const {
  inputs_.fill(plan.inputs);
  residuals_.fill(plan.residuals);
  copy_into(weights_, at::tensor(at::ArrayRef(weights.data(), weights.size()), at::kDouble)
                          .to(weights_.scalar_type()));
}

ProgramView Tables::inputs() const { return inputs_.view(); }

ProgramView Tables::residuals() const { return residuals_.view(); }

std::vector<Tensor> Tables::memory() const {
  return {inputs_.steps, inputs_.results, residuals_.steps, residuals_.results, weights_};
}

}  // namespace pinn::detail
