#include <algorithm>
#include <span>
#include <utility>

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <pinn/detail/transfer_guard.hpp>
#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {
namespace {

/// PyTorch leaves this dispatch key to extensions. It is handled before autograd, so autograd
/// records the copies.
constexpr c10::DispatchKey transfer_key = c10::DispatchKey::DeferredInit;

thread_local std::optional<c10::Device> destination;

/// Whether `value` is a tensor that is tied to a device. A Python number comes wrapped in a tensor
/// that every device accepts.
bool has_place(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().defined() &&
         !value.toTensor().unsafeGetTensorImpl()->is_wrapped_number();
}

bool are_scattered(std::span<const c10::IValue> arguments) {
  std::optional<c10::Device> first;
  const auto differs = [&](const c10::IValue& value) {
    if (!has_place(value)) return false;
    first = first.value_or(value.toTensor().device());
    return first != value.toTensor().device();
  };
  return std::ranges::any_of(arguments, [&](const c10::IValue& argument) {
    return argument.isList() ? std::ranges::any_of(argument.toListRef(), differs)
                             : differs(argument);
  });
}

void move_to(c10::Device device, c10::IValue& argument) {
  const auto moved = [&](const c10::IValue& value) {
    return has_place(value) ? c10::IValue(value.toTensor().to(device)) : value;
  };
  if (!argument.isList()) {
    argument = moved(argument);
    return;
  }
  c10::impl::GenericList list(argument.toList().elementType());
  for (const c10::IValue& entry : argument.toListRef()) list.push_back(moved(entry));
  argument = list;
}

/// Whether an operator's arguments may be moved to one device. They may not for a copy between
/// devices, nor for an operator that writes to a list.
bool may_move_arguments(const c10::FunctionSchema& schema) {
  const auto is_written_list = [](const c10::Argument& argument) {
    return argument.alias_info() != nullptr && argument.type()->kind() == c10::ListType::Kind;
  };
  const std::string& name = schema.name();
  return name != "aten::copy_" && name != "aten::to" && name != "aten::type_as" &&
         std::ranges::none_of(schema.arguments(), is_written_list);
}

void transfer_inputs(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                     torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard once(transfer_key);
  const std::vector<c10::Argument>& parameters = op.schema().arguments();
  const std::span arguments = std::span(*stack).last(parameters.size());
  if (!destination || !are_scattered(arguments) || !may_move_arguments(op.schema())) {
    op.redispatchBoxed(keys.remove(transfer_key), stack);
    return;
  }
  c10::Device device = *destination;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].alias_info() != nullptr && has_place(arguments[i])) {
      device = arguments[i].toTensor().device();
    }
  }
  for (c10::IValue& argument : arguments) move_to(device, argument);
  op.callBoxed(stack);
}

bool is_needed() {
  static const bool needed = [] {
    if (gpus().devices.empty()) return false;
    // The library is never freed, so that the fallback stays registered until the process ends.
    auto& library =
        *new torch::Library(torch::Library::IMPL, "_", transfer_key, __FILE__, __LINE__);
    library.fallback(torch::CppFunction::makeFromBoxedFunction<&transfer_inputs>());
    return true;
  }();
  return needed;
}

void head_for(std::optional<c10::Device> device) {
  destination = device;
  c10::impl::tls_set_dispatch_key_included(transfer_key, device.has_value());
}

}  // namespace

TransferGuard::TransferGuard(c10::Device device) : outer_(destination) {
  if (is_needed()) head_for(device);
}

TransferGuard::~TransferGuard() {
  if (destination) head_for(outer_);
}

}  // namespace pinn::detail
