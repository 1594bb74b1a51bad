// Every CUDA kernel of the library. It sees nothing of LibTorch, and so compiles in seconds.
#include <stdexcept>
#include <string>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/tiled/tile_sweep.hpp>
#include <pinn/detail/launch_on_gpu.hpp>
#include <pinn/problem/detail/batch_body.hpp>
#include <pinn/training/detail/step_status.hpp>

namespace pinn::detail {

/// Room for four blocks leaves a thread 128 registers. Left to itself, ptxas spills to fit more.
template <class Body>
__global__ void __launch_bounds__(Grid::threads_per_block, 4)
    kernel(const Body body, const Grid grid) {
  grid.run_thread(body, blockIdx.x, static_cast<int>(threadIdx.x));
}

template <class Body>
__global__ void __launch_bounds__(BlockGrid::threads, BlockGrid::blocks_per_processor)
    block_kernel(const __grid_constant__ Body body) {
  extern __shared__ double shared[];
  body(ThreadBlock{static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x), BlockGrid::threads,
                   shared});
}

void require_started() {
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw std::runtime_error(std::string("a CUDA kernel did not start: ") +
                             cudaGetErrorString(error));
  }
}

template <class Body>
void launch_on_gpu(const Body& body, std::int64_t count, void* stream) {
  if (count == 0) return;
  const Grid grid{count};
  kernel<<<static_cast<unsigned>(grid.blocks()), Grid::threads_per_block, 0,
           static_cast<cudaStream_t>(stream)>>>(body, grid);
  require_started();
}

template <class Body>
void launch_blocks_on_gpu(const Body& body, BlockGrid grid, void* stream) {
  // A kernel must ask for more than 48 KiB. It asks for all, as models share this setting.
  if (grid.shared_bytes > 48 << 10) {
    int device = 0;
    int most = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    cudaFuncSetAttribute(block_kernel<Body>, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  }
  block_kernel<<<grid.blocks, BlockGrid::threads, grid.shared_bytes,
                 static_cast<cudaStream_t>(stream)>>>(body);
  require_started();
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
PINN_KERNEL(KeepWeights);

#define PINN_BLOCK_KERNEL(Body)                                             \
  template void launch_blocks_on_gpu(const Body<float>&, BlockGrid, void*); \
  template void launch_blocks_on_gpu(const Body<double>&, BlockGrid, void*)

PINN_BLOCK_KERNEL(SweepTiles);
PINN_BLOCK_KERNEL(SumBlocks);
PINN_BLOCK_KERNEL(CheckLoss);

}  // namespace pinn::detail
