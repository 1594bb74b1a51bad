// Every CUDA kernel of the library. It sees nothing of LibTorch, and so compiles in seconds.
#include <stdexcept>
#include <string>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/detail/launch_on_gpu.hpp>
#include <pinn/problem/detail/batch_body.hpp>
#include <pinn/training/detail/step_status.hpp>

namespace pinn::detail {

template <class Body>
__global__ void __launch_bounds__(Grid::threads_per_block)
    kernel(const Body body, const Grid grid) {
  grid.run_thread(body, blockIdx.x, static_cast<int>(threadIdx.x));
}

template <class Body>
void launch_on_gpu(const Body& body, std::int64_t count, void* stream) {
  if (count == 0) return;
  const Grid grid{count};
  kernel<<<static_cast<unsigned>(grid.blocks()), Grid::threads_per_block, 0,
           static_cast<cudaStream_t>(stream)>>>(body, grid);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw std::runtime_error(std::string("a CUDA kernel did not start: ") +
                             cudaGetErrorString(error));
  }
}

#define PINN_KERNEL(Body)                                               \
  template void launch_on_gpu(const Body<float>&, std::int64_t, void*); \
  template void launch_on_gpu(const Body<double>&, std::int64_t, void*)

PINN_KERNEL(MakeInputs);
PINN_KERNEL(Activate);
PINN_KERNEL(PassGate);
PINN_KERNEL(MakeResiduals);
PINN_KERNEL(ActivationAdjoint);
PINN_KERNEL(SumRows);
PINN_KERNEL(PickBatch);
PINN_KERNEL(CheckLoss);
PINN_KERNEL(KeepWeights);

}  // namespace pinn::detail
