#include <cstdlib>
#include <stdexcept>

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/runtime.hpp>

namespace pinn {
namespace {

constexpr int most_threads = 1024;

std::shared_ptr<detail::Communicator> connect(Ranks ranks) {
  if (ranks == Ranks::all && detail::launched_by_mpi()) return detail::mpi_communicator();
  return detail::single_communicator();
}

int thread_count(long asked, const detail::Communicator& ranks) {
  if (const char* preset = std::getenv("OMP_NUM_THREADS"); asked == 0 && preset != nullptr) {
    asked = std::strtol(preset, nullptr, 10);
  }
  if (asked < 0 || asked > most_threads) {
    throw std::invalid_argument(
        fmt::format("cannot run {} threads; ask for 1 to {}, or 0 for a share of the cores", asked,
                    most_threads));
  }
  return asked > 0 ? static_cast<int>(asked) : ranks.cores();
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options)
    : communicator_(connect(options.ranks)),
      threads_(thread_count(options.threads, *communicator_)) {
  at::set_num_threads(threads_);
}

int Runtime::rank() const { return communicator_->rank(); }

int Runtime::ranks() const { return communicator_->size(); }

}  // namespace pinn
