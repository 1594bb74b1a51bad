#pragma once

#include <cstdint>
#include <exception>
#include <functional>

#include <omp.h>

namespace pinn::detail {

/// Calls `work(i, thread)` for each i under `count`, in any order, and passes on an exception. The
/// calling thread runs any `first` before it joins in.
template <class Work>
void in_parallel(std::int64_t count, int threads, const Work& work,
                 const std::function<void()>& first = {}) {
  if (count <= 1 || threads == 1) {
    if (first) first();
    for (std::int64_t i = 0; i < count; ++i) work(i, 0);
    return;
  }
  std::exception_ptr failure;
  const auto guarded = [&](const auto& task) {
    try {
      task();
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  };
#pragma omp parallel num_threads(threads)
  {
    if (first && omp_get_thread_num() == 0) guarded(first);
#pragma omp for schedule(dynamic) nowait
    for (std::int64_t i = 0; i < count; ++i) guarded([&] { work(i, omp_get_thread_num()); });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pinn::detail
