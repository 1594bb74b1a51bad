#!/usr/bin/env bash
# Builds with sanitizers, and runs the tests. ./run sanitize calls it.
#
#   sanitize.sh address|thread [ctest flags]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/tools/environment.sh"
kind=${1-}
[[ $kind == address || $kind == thread ]] || fail "sanitize needs 'address' or 'thread'"
enter_environment
build=$root/build/sanitize-$kind

# $1 is the compiler's flags, and the rest are targets.
build_with() {
  configure_in "$build" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-Og -g1 $1" \
    -DPINN_KERNEL_LEVEL=-Og -DPINN_WERROR=OFF -DPINN_CUDA=OFF \
    -DPINN_TEST_TIMEOUT=3600
  build_in "$build" "${@:2}"
}

# All tests but those that train the examples at length, kill jobs or install the library.
address() {
  build_with "-fsanitize=address,undefined -fno-sanitize-recover=undefined" \
    geometry_tests mesh_tests pinn_tests ranks_tests pinn_python pinn-predict helmholtz load_model
  tests=(--exclude-regex '^simulated|^tests/(distributed|examples)/|test_(helmholtz|installation|jobs)')
  # MPICH reads past a buffer of its own as it starts. It and LibTorch keep memory to the end.
  echo interceptor_via_fun:MPIDI_UCX_comm_addr_exchange >"$build/suppressions"
  export ASAN_OPTIONS="detect_leaks=0:suppressions='$build/suppressions'"
  export UBSAN_OPTIONS=print_stacktrace=1
  # Python is not built with the sanitizer, which must be loaded first.
  LD_PRELOAD="$("${CXX:-c++}" -print-file-name=libasan.so) $("${CXX:-c++}" -print-file-name=libstdc++.so)"
  export LD_PRELOAD
}

# The tests with several threads or several devices in one process.
thread() {
  # Archer tells the sanitizer how LLVM's OpenMP synchronises. conda-forge ships it renamed.
  export OMP_TOOL_LIBRARIES=$prefix/lib/libarcher.so.bak
  [[ -e $OMP_TOOL_LIBRARIES ]] || fail "sanitize thread needs the conda environment's libarcher"
  build_with -fsanitize=thread pinn_tests ranks_tests
  tests=(--tests-regex '^pinn_tests$|^Job.Mirrored')
  export TSAN_OPTIONS=ignore_noninstrumented_modules=1
}

"$kind"
CUDA_VISIBLE_DEVICES='' exec ctest --test-dir "$build" --output-on-failure --no-tests=error \
  "${tests[@]}" "${@:2}"
