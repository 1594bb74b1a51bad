# Decides PINN_WITH_CUDA from PINN_CUDA. With CUDA, it enables the language and defines pinn_cuda,
# which stands for the CUDA runtime, LibTorch's CUDA libraries and NCCL.

set(PINN_WITH_CUDA OFF)
if(NOT PINN_CUDA)
  return()
endif()

# A process must hold one NCCL, so look first beside torch, where its wheel puts it.
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH torch_libraries)
set(nccl_package "${torch_libraries}/../../nvidia/nccl")
find_library(LibTorch_CUDA_LIBRARY torch_cuda HINTS "${torch_libraries}" NO_DEFAULT_PATH)
find_library(LibTorch_C10_CUDA_LIBRARY c10_cuda HINTS "${torch_libraries}" NO_DEFAULT_PATH)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS "${nccl_package}/include")
find_library(NCCL_LIBRARY NAMES libnccl.so.2 nccl NAMES_PER_DIR HINTS "${nccl_package}/lib")
if(LibTorch_CUDA_LIBRARY)
  include(CheckLanguage)
  check_language(CUDA)
endif()

foreach(part IN ITEMS
    LibTorch_CUDA_LIBRARY LibTorch_C10_CUDA_LIBRARY CMAKE_CUDA_COMPILER NCCL_INCLUDE_DIR NCCL_LIBRARY)
  if(${part})
    continue()
  elseif(PINN_CUDA STREQUAL AUTO)
    if(EXISTS /dev/nvidiactl)
      message(WARNING "This machine has a GPU, but the build cannot use it: ${part} was not found")
    else()
      message(STATUS "Building without CUDA: ${part} was not found")
    endif()
    return()
  endif()
  message(FATAL_ERROR "PINN_CUDA is ${PINN_CUDA}, but ${part} was not found")
endforeach()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  # A100 and H100. The driver compiles the PTX for others: 75 for the oldest, 90 for the newest.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # the one that LibTorch uses
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # which is the first to know that nvcc has C++20
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()
block()
  # For a project that requires 3.25, that CMake's module fails if the toolkit has no nvToolsExt.
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
  find_package(CUDAToolkit 12 REQUIRED)
endblock()

set(PINN_CUDA_LIBRARIES
  CUDA::cudart "${NCCL_LIBRARY}" "${LibTorch_C10_CUDA_LIBRARY}" "${LibTorch_CUDA_LIBRARY}")
add_library(pinn_cuda INTERFACE IMPORTED)
target_include_directories(pinn_cuda INTERFACE "${NCCL_INCLUDE_DIR}")
target_link_libraries(pinn_cuda INTERFACE ${PINN_CUDA_LIBRARIES})
set(PINN_WITH_CUDA ON)
