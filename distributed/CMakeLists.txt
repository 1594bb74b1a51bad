pinn_add_component(pinn_distributed pinn/distributed
  detail/agreement.cpp
  detail/assembly.cpp
  detail/command_list.cpp
  detail/communicator.cpp
  detail/cores.cpp
  detail/device_pool.cpp
  detail/failure.cpp
  detail/mpi.cpp
  detail/nccl.cpp
  detail/placement.cpp
  detail/signals.cpp
  detail/threads.cpp
  detail/timeline.cpp
  detail/waiting.cpp
  devices.cpp
  runtime.cpp)
target_link_libraries(pinn_distributed
  PUBLIC LibTorch::LibTorch PRIVATE MPI::MPI_C Threads::Threads)
target_compile_definitions(pinn_distributed
  PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX PINN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(pinn_distributed PRIVATE <ATen/core/Tensor.h> <fmt/ranges.h>)

if(PINN_WITH_CUDA)
  target_sources(pinn_distributed PRIVATE detail/gpu_cuda.cpp)
  target_link_libraries(pinn_distributed PRIVATE $<BUILD_INTERFACE:pinn_cuda>
    "$<INSTALL_INTERFACE:${PINN_CUDA_LIBRARIES}>")
else()
  target_sources(pinn_distributed PRIVATE detail/gpu_none.cpp)
endif()
# The simulated GPU of the tests is linked in place of this object, and the linter takes it from the
# build for CUDA. So it must stay one of its own.
set_source_files_properties(detail/gpu_cuda.cpp detail/gpu_none.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
