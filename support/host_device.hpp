#pragma once

/// Marks a function that CUDA kernels call too.
#ifdef __CUDACC__
#define PINN_HOST_DEVICE __host__ __device__
#else
#define PINN_HOST_DEVICE
#endif
