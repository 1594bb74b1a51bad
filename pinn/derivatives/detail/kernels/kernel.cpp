// Compiled once for each instruction set, with PINN_KERNEL naming the result.
//
// The linker keeps one copy of an inline function, whichever file's it meets first. So whatever
// this file calls must be inlined or be a template on the vector type: no strings, no allocation.
#include <xsimd/xsimd.hpp>

#include <pinn/derivatives/detail/kernels/gram.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/kernels/sweep.hpp>

namespace pinn::detail {
namespace {

template <class T>
using Vector = xsimd::batch<T, xsimd::default_arch>;

template <class T>
void run(const Job<T>& job) {
  Sweep<Vector<T>>(job).run();
}

#if defined(__AVX512F__)
constexpr std::string_view name = "avx512";
#elif defined(__AVX2__)
constexpr std::string_view name = "avx2";
#elif defined(__SSE2__)
constexpr std::string_view name = "sse2";
#else
constexpr std::string_view name = "neon";
#endif

}  // namespace

extern constexpr Kernel PINN_KERNEL{.name = name,
                                    .vector_bytes = sizeof(Vector<float>),
                                    .run_float = run<float>,
                                    .run_double = run<double>,
                                    .add_gram = add_gram_band<Vector<double>>};

}  // namespace pinn::detail
