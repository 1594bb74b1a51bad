#include <cstdlib>
#include <stdexcept>
#include <string>

#include <fmt/format.h>

#include <pinn/derivatives/detail/kernels/kernel.hpp>

namespace pinn::detail {

extern const Kernel baseline_kernel;
extern const Kernel avx2_kernel;
extern const Kernel avx512_kernel;

std::vector<const Kernel*> available_kernels() {
  std::vector<const Kernel*> kernels;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) kernels.push_back(&avx512_kernel);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    kernels.push_back(&avx2_kernel);
  }
#endif
  kernels.push_back(&baseline_kernel);
  return kernels;
}

const Kernel& chosen_kernel() {
  const char* setting = std::getenv("PINN_SIMD");
  const std::string_view asked = setting != nullptr ? setting : "";
  std::string known;
  for (const Kernel* kernel : available_kernels()) {
    if (asked.empty() || kernel->name == asked) return *kernel;
    known += fmt::format(" {}", kernel->name);
  }
  throw std::invalid_argument(
      fmt::format("PINN_SIMD is \"{}\", but this processor has only:{}", asked, known));
}

}  // namespace pinn::detail
