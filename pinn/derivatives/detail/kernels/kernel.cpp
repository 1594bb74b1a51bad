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

void add_product(const ProductJob& job) {
  using V = Vector<double>;
  constexpr Index lanes = V::size;
  multiply<V, double>(
      {.left = job.left,
       .right = {reinterpret_cast<const V*>(job.right), job.columns / lanes},
       .result = {reinterpret_cast<V*>(job.result.data), job.result.row_stride / lanes},
       .rows = job.rows,
       .columns = job.columns / lanes,
       .depth = job.depth,
       .accumulate = true});
}

void add_multiple(double* __restrict sum, double factor, const double* from, Index size) {
  for (Index i = 0; i < size; ++i) sum[i] += factor * from[i];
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
                                    .add_gram = add_gram_band<Vector<double>>,
                                    .add_product = add_product,
                                    .add_multiple = add_multiple};

}  // namespace pinn::detail
