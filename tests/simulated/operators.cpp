// LibTorch's operators on a simulated GPU: CUDA's rules, and the CPU's kernels.
#include <cstring>
#include <vector>

#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "memory.hpp"
#include "queue.hpp"

namespace simulated {
namespace {

using at::IntArrayRef, at::Tensor, c10::IValue, std::optional;
using Values = std::vector<IValue>;

constexpr c10::DispatchKeySet on_cuda(c10::DispatchKey::CUDA);

at::Device gpu(int index) { return {at::kCUDA, static_cast<at::DeviceIndex>(index)}; }

Tensor empty(IntArrayRef sizes, optional<at::ScalarType> dtype, optional<at::Layout> /*layout*/,
             optional<at::Device> device, optional<bool> /*pin*/,
             optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, &device_allocator(), on_cuda,
                                   c10::dtype_or_default(dtype), format);
}

Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides, optional<at::ScalarType> dtype,
                     optional<at::Layout> /*layout*/, optional<at::Device> device,
                     optional<bool> /*pin*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, &device_allocator(), on_cuda,
                                           c10::dtype_or_default(dtype));
}

const Tensor& resize(const Tensor& tensor, IntArrayRef sizes,
                     optional<at::MemoryFormat> /*format*/) {
  if (tensor.sizes() == sizes) return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter)
  const c10::DeviceGuard guard(tensor.device());
  const c10::Storage& storage = tensor.storage();
  const std::size_t bytes =
      (tensor.storage_offset() + c10::multiply_integers(sizes)) * tensor.itemsize();
  if (bytes > storage.nbytes()) {
    c10::DataPtr larger = device_allocator().allocate(bytes);
    if (storage.nbytes() > 0) {
      device_allocator().copy_data(larger.get(), storage.data(), storage.nbytes());
    }
    storage.set_data_ptr_noswap(std::move(larger));
    storage.set_nbytes(bytes);
  }
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): LibTorch's signature
}

void copy_to_host(const Tensor& to, const Tensor& from, bool non_blocking) {
  const auto device = from.get_device();
  count(&Counts::copies_to_host);
  if (!non_blocking || is_capturing()) wait(device, "a copy to the host");
  launch(device, [&] { to.copy_(behind(from)); });
  if (!non_blocking) return;
  when_done(device, [to, values = to.clone()] { to.copy_(values); });
  to.fill_(to.is_floating_point() ? std::numeric_limits<double>::quiet_NaN() : 1);
}

void copy_from_host(const Tensor& to, const Tensor& from, bool non_blocking) {
  const auto device = to.get_device();
  count(&Counts::copies_from_host);
  if (!non_blocking || is_capturing()) wait(device, "a copy from the host");
  launch(device, [&] { behind(to).copy_(from); });
  if (!non_blocking || from.storage().allocator() != &pinned_allocator()) return;
  when_done(device, [from, then = from.clone()] {
    TORCH_CHECK(from.eq(then).logical_or(then.isnan()).all().item<bool>(),
                "pinned memory has changed before its copy to the GPU was done");
  });
}

Tensor& copy(Tensor& to, const Tensor& from, bool non_blocking) {
  if (to.numel() == 0) return to;
  if (to.is_cpu() || from.is_cpu()) count(&Counts::bytes_copied, to.numel() * to.element_size());
  if (to.is_cpu()) {
    copy_to_host(to, from, non_blocking);
  } else if (from.is_cpu()) {
    copy_from_host(to, from, non_blocking);
  } else {
    launch(to.get_device(), [a = behind(to), b = behind(from)] { a.copy_(b); });
  }
  return to;
}

/// One call of any other operator.
class Call {
 public:
  Call(const c10::OperatorHandle& op, Values given) : op_(op), given_(std::move(given)) {
    for (std::size_t i = 0; i < given_.size(); ++i) {
      const c10::AliasInfo* alias = op.schema().arguments()[i].alias_info();
      TORCH_CHECK(alias == nullptr || alias->isWrite(), "the simulation lacks the view ", name());
      writes_ = writes_ || alias != nullptr;
      arguments_.push_back(for_cpu(given_[i], alias != nullptr));
    }
  }

  [[nodiscard]] Values results() const { return writes_ ? write() : make(); }

 private:
  [[nodiscard]] const std::string& name() const { return op_.schema().name(); }

  Tensor admitted(const Tensor& tensor, bool may_be_on_host) {
    if (!tensor.defined() || (tensor.is_cpu() && may_be_on_host)) return tensor;
    TORCH_CHECK(tensor.is_cuda() && (device_ < 0 || device_ == tensor.get_device()),
                "Expected all tensors to be on the same device, but ", name(), " has one on ",
                tensor.device());
    device_ = static_cast<unsigned char>(tensor.get_device());
    return behind(tensor);
  }

  /// A single number and a list of indices may stay on the host.
  IValue for_cpu(const IValue& value, bool is_written) {
    if (value.isTensor()) {
      const Tensor& tensor = value.toTensor();
      return admitted(tensor, !is_written && tensor.defined() && tensor.dim() == 0);
    }
    if (value.isDevice()) {
      const at::Device wanted = value.toDevice();
      device_ = wanted.has_index() ? wanted.index() : current_device();
      return at::Device(at::kCPU);
    }
    if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
    c10::impl::GenericList list(value.toList().elementType());
    for (const IValue& entry : value.toListRef()) {
      list.push_back(entry.isTensor() ? admitted(entry.toTensor(), !value.isTensorList()) : entry);
    }
    return list;
  }

  [[nodiscard]] auto on_cpu() const {
    return [op = op_, arguments = arguments_] {
      Values stack = arguments;
      op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
      return stack;
    };
  }

  /// Runs an operator that writes in place, or into an `out` that the kernel may have resized.
  [[nodiscard]] Values write() const {
    launch(device_, on_cpu());
    for (std::size_t i = 0; i < given_.size(); ++i) {
      if (!given_[i].isTensor() || !given_[i].toTensor().defined()) continue;
      const Tensor& written = arguments_[i].toTensor();
      if (written.sizes() == given_[i].toTensor().sizes()) continue;
      behind(resize(given_[i].toTensor(), written.sizes(), {})).copy_(written);
    }
    Values results;
    for (const c10::Argument& result : op_.schema().returns()) {
      for (std::size_t i = 0; i < given_.size(); ++i) {
        const c10::AliasInfo* alias = op_.schema().arguments()[i].alias_info();
        if (alias != nullptr && *alias == *result.alias_info()) results.push_back(given_[i]);
      }
    }
    return results;
  }

  /// The kernel runs at once even in a capture, as only it knows the results' shapes.
  [[nodiscard]] Values make() const {
    if (op_.hasTag(at::Tag::dynamic_output_shape) && name() != "aten::index") wait(device_, name());
    Values results = on_cpu()();
    std::vector<Tensor> targets(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].isTensor()) {
        wait(device_, name());
      } else if (const Tensor found = results[i].toTensor(); found.defined()) {
        results[i] = empty_strided(found.sizes(), found.strides(), found.scalar_type(), {},
                                   gpu(device_), {});
        targets[i] = behind(results[i].toTensor());
        if (!is_capturing()) targets[i].copy_(found);
      }
    }
    const auto again = [call = on_cpu(), targets] {
      for (std::size_t i = 0; const IValue& found : call()) {
        if (const Tensor& target = targets[i++]; target.defined()) target.copy_(found.toTensor());
      }
    };
    launch(device_, is_capturing() ? Work(again) : Work([] {}));
    return results;
  }

  c10::OperatorHandle op_;
  Values given_;
  Values arguments_;
  int device_ = -1;
  bool writes_ = false;
};

void fallback(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Call call(op, torch::jit::pop(*stack, op.schema().arguments().size()));
  std::ranges::move(call.results(), std::back_inserter(*stack));
}

}  // namespace

// NOLINTBEGIN: LibTorch's own macros
TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&fallback>());
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  library.impl("copy_", copy);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
}
// NOLINTEND

}  // namespace simulated
