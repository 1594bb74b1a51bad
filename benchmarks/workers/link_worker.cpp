// Prints the median seconds of an allreduce of one float32, and of as many as its argument says.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include <ATen/ops/empty.h>

#include <pinn/distributed/detail/device_pool.hpp>

namespace {

double seconds_for(std::int64_t count, const pinn::detail::DeviceContext& context) {
  const at::Tensor values = at::empty({count}, context.device);
  std::vector<double> times(501);
  for (double& time : times) {
    values.fill_(1);  // as a gradient is: just written, and in this core's cache
    context.synchronize();
    const auto start = std::chrono::steady_clock::now();
    context.peers->allreduce(values);
    context.synchronize();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  const std::int64_t count = std::stol(std::vector<std::string>(argv, argv + argc).at(1));
  const pinn::Runtime runtime({.threads = 1});
  for (const std::int64_t size : {std::int64_t{1}, count}) {
    const double seconds = seconds_for(size, runtime.pool().contexts().front());
    if (runtime.rank() == 0) std::cout << seconds << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
