// Answers each line of input with this core's float32 operations per second, measured on
// multiply-adds that never leave the widest registers it has, or those of PINN_SIMD.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

template <class Vector, int Chains>
[[gnu::always_inline]] inline double operations_per_second() {
  constexpr long rounds = 200'000;
  static volatile float opaque = 0.5F;  // keeps the compiler from doing the sums itself
  const Vector factor = Vector{} + opaque;
  std::array<Vector, Chains> sums;
  for (Vector& sum : sums) sum = Vector{} + opaque;

  const auto start = std::chrono::steady_clock::now();
  for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 32
    for (int i = 0; i < Chains; ++i) sums[i] = sums[i] * factor + factor;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  opaque = total[0] / (2 * Chains);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return 2.0 * rounds * Chains * sizeof(Vector) / sizeof(float) / elapsed.count();
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double with_avx512() { return operations_per_second<Floats16, 24>(); }
[[gnu::target("avx2,fma")]] double with_avx2() { return operations_per_second<Floats8, 12>(); }
#endif

double measure() {
#ifdef __x86_64__
  const char* asked = std::getenv("PINN_SIMD");
  const std::string widest = asked != nullptr ? asked : "avx512";
  if (__builtin_cpu_supports("avx512f") && widest == "avx512") return with_avx512();
  if (__builtin_cpu_supports("avx2") && widest != "sse2") return with_avx2();
  return operations_per_second<Floats4, 12>();
#else
  return operations_per_second<Floats4, 24>();
#endif
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::array<double, 20> rates{};
    std::ranges::generate(rates, measure);
    std::cout << std::ranges::max(rates) << '\n' << std::flush;
  }
}
