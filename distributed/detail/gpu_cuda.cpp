#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>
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
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

/// Formats a GPU's UUID as nvidia-smi prints it.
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

  /// Aborts the communicator, which unlike ncclCommDestroy waits for no other rank. Any caller that
  /// needs results has already waited for them.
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

  Error exchange(const std::vector<HaloBuffer>& halos) override {
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    ncclResult_t result = ncclGroupStart();
    for (const auto& [peer, sent, received] : halos) {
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

/// An exclusively held stream of the current GPU, since the default stream cannot be captured.
/// LibTorch keeps a cuBLAS workspace for each stream, and may free it with any graph captured
/// there. So live graphs never share a stream, and the stream of a destroyed graph is reused.
class SideStream {
 public:
  SideStream() {
    const std::scoped_lock lock(spares_mutex);
    if (const auto found = spares.extract(device_)) {
      stream_ = found.mapped();
    } else {
      C10_CUDA_CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    }
  }
  ~SideStream() {
    const std::scoped_lock lock(spares_mutex);
    spares.emplace(device_, stream_);
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;

  [[nodiscard]] c10::cuda::CUDAStream stream() const {
    return c10::cuda::getStreamFromExternal(stream_, device_);
  }

 private:
  static inline std::mutex spares_mutex;
  static inline std::multimap<c10::DeviceIndex, cudaStream_t> spares;

  c10::DeviceIndex device_ = c10::cuda::current_device();
  cudaStream_t stream_ = nullptr;
};

struct CapturedGraph {
  SideStream side;
  at::cuda::CUDAGraph graph;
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

GpuLimits gpu_limits() {
  const auto attribute = [](cudaDeviceAttr which) {
    int value = 0;
    C10_CUDA_CHECK(cudaDeviceGetAttribute(&value, which, c10::cuda::current_device()));
    return value;
  };
  return {attribute(cudaDevAttrMultiProcessorCount),
          static_cast<std::size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))};
}

std::function<bool()> mark_queue() {
  // Destroyed while another GPU is current, an event would open a context on that one.
  const auto destroy = [device = c10::cuda::current_device()](const c10::Event* done) {
    const c10::cuda::CUDAGuard current(device);
    delete done;
  };
  const std::shared_ptr<c10::Event> event(new c10::Event(at::kCUDA), destroy);
  event->record(c10::cuda::getCurrentCUDAStream());
  return [event] { return event->query(); };
}

std::function<void()> capture(const std::function<void()>& work) {
  // The memory pool of a destroyed graph serves no other allocation until the cache is emptied.
  c10::cuda::CUDACachingAllocator::emptyCache();
  const auto made = std::make_shared<CapturedGraph>();
  const c10::cuda::CUDAStreamGuard on_side(made->side.stream());
  // Other threads go on with their own GPUs meanwhile.
  made->graph.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  const std::exception_ptr failure = attempt(work);
  const std::exception_ptr unfinished = attempt([&] { made->graph.capture_end(); });
  if (failure || unfinished) std::rethrow_exception(failure ? failure : unfinished);
  return [made] { made->graph.replay(); };
}

double seconds_on_gpu(const std::function<void()>& work, bool as_graph) {
  const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  work();
  stream.synchronize();
  const std::function<void()> launch = as_graph ? capture(work) : work;
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 5; ++round) {
    const double start = now();
    launch();
    stream.synchronize();
    least = std::min(least, now() - start);
  }
  return least;
}

std::int64_t peak_gpu_memory() {
  const auto stats = c10::cuda::CUDACachingAllocator::getDeviceStats(c10::cuda::current_device());
  return stats.allocated_bytes[0].peak;
}

std::unique_ptr<NcclCalls> real_nccl() { return std::make_unique<RealNccl>(); }

}  // namespace pinn::detail
