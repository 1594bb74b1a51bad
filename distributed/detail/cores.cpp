#include <algorithm>
#include <fstream>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <sched.h>

#include <pinn/distributed/detail/cores.hpp>

namespace pinn::detail {
namespace {

/// The first hardware thread of each core in the affinity mask.
std::set<int> allowed_cores() {
  std::set<int> cores;
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &mask)) continue;
    std::ifstream siblings(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    int first = 0;
    cores.insert(siblings >> first ? first : cpu);
  }
#endif
  return cores;
}

}  // namespace

Cores usable_cores() {
  Cores cores{.count = static_cast<int>(std::thread::hardware_concurrency())};
  if (const std::set<int> allowed = allowed_cores(); !allowed.empty()) {
    cores = {.count = static_cast<int>(allowed.size()), .first = *allowed.begin()};
  }
  double allowance = 0;
  double period = 0;
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  if (limit >> allowance >> period) cores.quota = allowance / period;
  return cores;
}

double share_of(const Cores& cores, Neighbours ranks) {
  const double by_count = static_cast<double>(cores.count) / ranks.on_same_cores;
  return std::min(by_count, cores.quota / ranks.on_host);
}

}  // namespace pinn::detail
