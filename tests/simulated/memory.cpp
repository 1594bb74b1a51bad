#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory.hpp"

namespace simulated {
namespace {

constexpr int nan_byte = 0xff;
constexpr std::size_t page_bytes = 4096;

/// All the memory of one device. Blocks come in powers of two.
class Arena {
 public:
  Arena() {
    const int file = memfd_create("simulated GPU", MFD_CLOEXEC);
    TORCH_CHECK(file >= 0 && ftruncate(file, device_bytes) == 0, "no memory for a simulated GPU");
    front_ = mapped(file, PROT_NONE);
    back_ = mapped(file, PROT_READ | PROT_WRITE);
    close(file);
  }

  [[nodiscard]] bool holds(const void* address) const {
    return address >= front_ && address < front_ + device_bytes;
  }

  [[nodiscard]] void* behind(const void* address) const {
    return back_ + (static_cast<const char*>(address) - front_);
  }

  char* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const std::size_t size = size_for(bytes);
    char* block = front_ + used_;
    if (std::vector<char*>& spare = spare_[size]; !spare.empty()) {
      block = spare.back();
      spare.pop_back();
    } else {
      TORCH_CHECK_WITH(OutOfMemoryError, used_ + size <= device_bytes, "CUDA out of memory");
      used_ += size;
    }
    std::memset(behind(block), nan_byte, bytes);
    usage_.bytes += size;
    usage_.peak = std::max(usage_.peak, usage_.bytes);
    return block;
  }

  void give_back(char* block, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::memset(behind(block), nan_byte, bytes);
    // Each kernel changes the protection of every page that is mapped in front.
    const std::size_t skipped = (front_ - block) & (page_bytes - 1);
    if (bytes > 4 * page_bytes)
      madvise(block + skipped, bytes - skipped - page_bytes, MADV_DONTNEED);
    spare_[size_for(bytes)].push_back(block);
    usage_.bytes -= size_for(bytes);
  }

  void count_kernels(int change) {
    const std::scoped_lock lock(mutex_);
    kernels_ += change;
    mprotect(front_, device_bytes, kernels_ > 0 ? PROT_READ | PROT_WRITE : PROT_NONE);
  }

  [[nodiscard]] Usage usage() {
    const std::scoped_lock lock(mutex_);
    return usage_;
  }

 private:
  static std::size_t size_for(std::size_t bytes) {
    return std::bit_ceil(std::max<std::size_t>(bytes, 512));
  }

  static char* mapped(int file, int access) {
    void* start = mmap(nullptr, device_bytes, access, MAP_SHARED | MAP_NORESERVE, file, 0);
    TORCH_CHECK(start != MAP_FAILED, "no addresses for a simulated GPU");
    return static_cast<char*>(start);
  }

  std::mutex mutex_;
  char* front_ = nullptr;
  char* back_ = nullptr;
  std::size_t used_ = 0;
  std::map<std::size_t, std::vector<char*>> spare_;
  Usage usage_;
  int kernels_ = 0;
};

/// The arenas are never destroyed, since static tensors may outlive them.
Arena& arena(int device) {
  static auto& all = *new std::array<Arena, most_devices>;
  return all.at(device);
}

using Block = std::shared_ptr<char>;

}  // namespace

class Pool {
 public:
  std::vector<Block> blocks;
};

namespace {

class DeviceAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    const int index = current_device();
    const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(index));
    if (bytes == 0) return {nullptr, device};
    const Block block(arena(index).take(bytes),
                      [=](char* start) { arena(index).give_back(start, bytes); });
    if (current_pool()) current_pool()->blocks.push_back(block);
    return {block.get(), new Block(block), [](void* own) { delete static_cast<Block*>(own); },
            device};
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(behind(to), behind(from), bytes);
  }
};

/// Host memory like any other, which is known by its allocator.
class PinnedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    return c10::GetCPUAllocator()->allocate(bytes);
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
};

}  // namespace

int& current_device() {
  thread_local int device = 0;
  return device;
}

int device_of(const void* address) {
  for (int device = 0; device < most_devices; ++device) {
    if (arena(device).holds(address)) return device;
  }
  return -1;
}

void* behind(const void* address) { return arena(device_of(address)).behind(address); }

at::Tensor behind(const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.is_cpu()) return tensor;
  const at::TensorOptions options(tensor.scalar_type());
  if (tensor.numel() == 0) return at::empty(tensor.sizes(), options);
  return at::from_blob(behind(tensor.const_data_ptr()), tensor.sizes(), tensor.strides(), options);
}

KernelAccess::KernelAccess(int device) : device_(device) { arena(device_).count_kernels(1); }

KernelAccess::~KernelAccess() { arena(device_).count_kernels(-1); }

std::shared_ptr<Pool> new_pool() { return std::make_shared<Pool>(); }

std::shared_ptr<Pool>& current_pool() {
  thread_local std::shared_ptr<Pool> pool;
  return pool;
}

c10::Allocator& device_allocator() {
  static auto& allocator = *new DeviceAllocator;
  return allocator;
}

c10::Allocator& pinned_allocator() {
  static auto& allocator = *new PinnedAllocator;
  return allocator;
}

Usage usage_of(int device) { return arena(device).usage(); }

}  // namespace simulated
