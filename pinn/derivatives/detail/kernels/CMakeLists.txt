set(PINN_KERNEL_LEVEL -O3 CACHE STRING "How far the kernel is optimised; lower only to check it")

# pinn_kernel(NAME FLAGS...) compiles the fused kernel for one instruction set. It is optimised in
# every build type: see the note on inlining in kernel.cpp.
function(pinn_kernel name)
  add_library(pinn_${name} OBJECT kernel.cpp)
  target_include_directories(pinn_${name} PRIVATE "${PROJECT_BINARY_DIR}/include/pinn")
  target_link_libraries(pinn_${name} PRIVATE pinn_support xsimd)
  target_compile_definitions(pinn_${name} PRIVATE PINN_KERNEL=${name}_kernel)
  target_compile_options(pinn_${name} PRIVATE
    ${PINN_KERNEL_LEVEL} -fopenmp-simd -ffp-contract=fast ${ARGN})
  target_sources(pinn PRIVATE $<TARGET_OBJECTS:pinn_${name}>)
endfunction()

pinn_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  pinn_kernel(avx2 -mavx2 -mfma)
  pinn_kernel(avx512 -mavx512f -mfma) # xsimd 8 cannot compile the later subsets
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns about its own AVX-512 intrinsics.
    target_compile_options(pinn_avx512 PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endif()
