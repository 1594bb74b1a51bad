#include <stdexcept>

#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {
namespace {

constexpr const char* no_cuda = "pinn was built without CUDA";

}  // namespace

const Gpus& gpus() {
  static const Gpus none{.why_none = no_cuda};
  return none;
}

std::string gpu_versions() { return "no CUDA, no NCCL"; }

// The functions below are never called, since there is no GPU to choose.
void start_gpus(bool /*tf32*/) { throw std::logic_error(no_cuda); }
void* current_stream() { throw std::logic_error(no_cuda); }
void launch_host_code(const std::function<void()>& /*kernel*/, void* /*stream*/) {
  throw std::logic_error(no_cuda);
}
void launch_host_blocks(const std::function<void(const ThreadBlock&)>& /*kernel*/,
                        BlockGrid /*grid*/, void* /*stream*/) {
  throw std::logic_error(no_cuda);
}
GpuLimits gpu_limits() { throw std::logic_error(no_cuda); }
double seconds_on_gpu(const std::function<void()>& /*work*/, bool /*as_graph*/) {
  throw std::logic_error(no_cuda);
}
std::function<bool()> mark_queue() { throw std::logic_error(no_cuda); }
std::function<void()> capture(const std::function<void()>& /*work*/) {
  throw std::logic_error(no_cuda);
}
std::int64_t peak_gpu_memory() { throw std::logic_error(no_cuda); }
std::unique_ptr<NcclCalls> real_nccl() { throw std::logic_error(no_cuda); }

}  // namespace pinn::detail
