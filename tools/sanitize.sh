#!/usr/bin/env bash
# Runs the C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer. ./run sanitize calls it.
#
#   sanitize.sh BUILD [cmake options]
set -euo pipefail
build=$1

cmake -S "$(dirname "$0")/.." -B "$build" "${@:2}" --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=undefined" \
  -DPINN_WERROR=OFF -DPINN_CUDA=OFF -DPINN_BUILD_EXAMPLES=OFF -DPINN_BUILD_PYTHON=OFF \
  -DPINN_TEST_TIMEOUT=3600 -DPINN_KERNEL_LEVEL=-Og
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

# MPICH reads past a buffer of its own as it starts. It and LibTorch keep memory to the end.
echo interceptor_via_fun:MPIDI_UCX_comm_addr_exchange >"$build/suppressions"
export ASAN_OPTIONS="detect_leaks=0:suppressions='$build/suppressions'"
export UBSAN_OPTIONS=print_stacktrace=1
ctest --test-dir "$build" --output-on-failure --no-tests=error
