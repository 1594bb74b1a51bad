// Tells a LibTorch that has no CUDA that the simulated GPUs are its CUDA devices.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "memory.hpp"
#include "queue.hpp"

namespace simulated {
namespace {

using c10::Device, c10::DeviceIndex, c10::Stream;

/// A device has one stream, so no event between streams has anything to do.
class Guard final : public c10::impl::DeviceGuardImplInterface {
 public:
  [[nodiscard]] c10::DeviceType type() const override { return c10::kCUDA; }
  [[nodiscard]] DeviceIndex deviceCount() const noexcept override { return most_devices; }

  [[nodiscard]] Device getDevice() const override {
    return {c10::kCUDA, static_cast<DeviceIndex>(current_device())};
  }
  [[nodiscard]] Device exchangeDevice(Device device) const override {
    const Device earlier = getDevice();
    setDevice(device);
    return earlier;
  }
  void setDevice(Device device) const override { uncheckedSetDevice(device); }
  void uncheckedSetDevice(Device device) const noexcept override {
    if (device.has_index()) current_device() = static_cast<unsigned char>(device.index());
  }

  [[nodiscard]] Stream getStream(Device device) const override {
    return Stream(Stream::DEFAULT, device);
  }
  [[nodiscard]] Stream getDefaultStream(Device device) const override { return getStream(device); }
  [[nodiscard]] Stream exchangeStream(Stream stream) const override { return stream; }
  void record(void**, const Stream&, DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const Stream&) const override {}
  [[nodiscard]] bool queryEvent(void*) const override { return true; }
  [[nodiscard]] bool queryStream(const Stream&) const override { return true; }
  void synchronizeStream(const Stream& stream) const override {
    wait(stream.device_index(), "synchronize");
  }
};

}  // namespace
}  // namespace simulated

namespace at {

// LibTorch looks its hooks up by this name.
struct CUDAHooks final : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs) {}

  void init() const override {}
  [[nodiscard]] bool hasCUDA() const override { return true; }
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool isAvailable() const override { return true; }
  [[nodiscard]] bool hasPrimaryContext(DeviceIndex) const override { return true; }
  [[nodiscard]] DeviceIndex deviceCount() const override { return simulated::most_devices; }
  [[nodiscard]] int getNumGPUs() const override { return simulated::most_devices; }
  [[nodiscard]] DeviceIndex getCurrentDevice() const override {
    return static_cast<DeviceIndex>(simulated::current_device());
  }
  [[nodiscard]] Allocator* getPinnedMemoryAllocator() const override {
    return &simulated::pinned_allocator();
  }
};

REGISTER_CUDA_HOOKS(CUDAHooks);  // NOLINT: LibTorch's own macros

}  // namespace at

C10_REGISTER_GUARD_IMPL(CUDA, simulated::Guard);  // NOLINT: the same
