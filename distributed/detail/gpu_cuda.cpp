#include <bit>
#include <span>

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nccl.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {
namespace {

/// As nvidia-smi prints it.
std::string uuid_of(const cudaDeviceProp& properties) {
  const auto bytes = std::bit_cast<std::array<unsigned char, 16>>(properties.uuid);
  const auto part = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(bytes).subspan(first, count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2),
                     part(10, 6));
}

Gpus find_gpus() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {.why_none = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(error)};
  }
  Gpus found{.why_none = "CUDA sees none"};
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
    found.devices.push_back({.id = fmt::format("cuda:{}", index),
                             .name = properties.name,
                             .memory = static_cast<std::int64_t>(properties.totalGlobalMem),
                             .uuid = uuid_of(properties)});
  }
  return found;
}

class RealNccl final : public NcclCalls {
 public:
  RealNccl() = default;
  RealNccl(const RealNccl&) = delete;
  RealNccl& operator=(const RealNccl&) = delete;

  /// Unlike ncclCommDestroy, this waits for no other rank. Whoever needs results has waited for
  /// them.
  ~RealNccl() override { RealNccl::abort(); }

  Error unique_id(Id& id) override {
    ncclUniqueId made{};
    const ncclResult_t result = ncclGetUniqueId(&made);
    id = std::bit_cast<Id>(made);
    return error_of(result);
  }

  Error init_rank(int size, const Id& id, int rank) override {
    // A guard may leave the device unset until it has a context, but NCCL takes the current one.
    C10_CUDA_CHECK(cudaSetDevice(c10::cuda::current_device()));
    return error_of(ncclCommInitRank(&communicator_, size, std::bit_cast<ncclUniqueId>(id), rank));
  }

  Error all_reduce(void* values, std::size_t count, at::ScalarType dtype) override {
    return error_of(ncclAllReduce(values, values, count,
                                  dtype == at::kDouble ? ncclFloat64 : ncclFloat32, ncclSum,
                                  communicator_, c10::cuda::getCurrentCUDAStream()));
  }

  Error broadcast(void* values, std::size_t bytes, int root) override {
    return error_of(ncclBroadcast(values, values, bytes, ncclUint8, root, communicator_,
                                  c10::cuda::getCurrentCUDAStream()));
  }

  Error exchange(const std::vector<Parcel>& parcels) override {
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    ncclResult_t result = ncclGroupStart();
    for (const auto& [peer, sent, received] : parcels) {
      if (result == ncclSuccess && sent.numel() > 0) {
        result = ncclSend(sent.data_ptr(), sent.nbytes(), ncclUint8, peer, communicator_, stream);
      }
      if (result == ncclSuccess && received.numel() > 0) {
        result = ncclRecv(received.data_ptr(), received.nbytes(), ncclUint8, peer, communicator_,
                          stream);
      }
    }
    const ncclResult_t ending = ncclGroupEnd();
    return error_of(result != ncclSuccess ? result : ending);
  }

  Error async_error() override {
    ncclResult_t state = ncclSuccess;
    const ncclResult_t result = ncclCommGetAsyncError(communicator_, &state);
    return error_of(result != ncclSuccess ? result : state);
  }

  void abort() override {
    if (communicator_ != nullptr) ncclCommAbort(std::exchange(communicator_, nullptr));
  }

 private:
  [[nodiscard]] Error error_of(ncclResult_t result) const {
    if (result == ncclSuccess) return {};
    return fmt::format("{} {}", ncclGetErrorString(result), ncclGetLastError(communicator_));
  }

  ncclComm_t communicator_ = nullptr;
};

}  // namespace

const Gpus& gpus() {
  static const Gpus found = find_gpus();
  return found;
}

std::string gpu_versions() {
  int nccl = 0;
  ncclGetVersion(&nccl);
  return fmt::format("CUDA {}.{}, NCCL {}.{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                     nccl / 10'000, nccl % 10'000 / 100, nccl % 100);
}

void start_gpus(bool tf32) {
  at::globalContext().lazyInitDevice(at::kCUDA);
  at::globalContext().setAllowTF32CuBLAS(tf32);
}

void* current_stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

std::function<bool()> mark_queue() {
  const auto event = std::make_shared<c10::Event>(at::kCUDA);
  event->record(c10::cuda::getCurrentCUDAStream());
  return [event] { return event->query(); };
}

std::function<void()> capture(const std::function<void()>& work) {
  // The default stream cannot be captured. cuBLAS keeps a workspace for each stream that it meets,
  // so a thread always takes the same one.
  thread_local std::optional<c10::cuda::CUDAStream> side;
  if (!side || side->device_index() != c10::cuda::current_device()) {
    side = c10::cuda::getStreamFromPool();
  }
  const c10::cuda::CUDAStreamGuard on_side(*side);
  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  // Other threads go on with their own GPUs meanwhile.
  graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  const std::exception_ptr failure = attempt(work);
  const std::exception_ptr unfinished = attempt([&] { graph->capture_end(); });
  if (failure || unfinished) std::rethrow_exception(failure ? failure : unfinished);
  return [graph] { graph->replay(); };
}

std::int64_t peak_gpu_memory() {
  const auto stats = c10::cuda::CUDACachingAllocator::getDeviceStats(c10::cuda::current_device());
  return stats.allocated_bytes[0].peak;
}

std::unique_ptr<NcclCalls> real_nccl() { return std::make_unique<RealNccl>(); }

}  // namespace pinn::detail
