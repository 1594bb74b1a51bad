#pragma once

#include <cstdint>
#include <exception>

#include <omp.h>

namespace pinn::detail {

/// Calls `work(i, thread)` for each i under `count`, in any order, and passes on an exception.
template <class Work>
void in_parallel(std::int64_t count, int threads, const Work& work) {
  if (count <= 1 || threads == 1) {
    for (std::int64_t i = 0; i < count; ++i) work(i, 0);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::int64_t i = 0; i < count; ++i) {
    try {
      work(i, omp_get_thread_num());
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pinn::detail
