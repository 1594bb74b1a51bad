#include <algorithm>
#include <utility>

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <unistd.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/assembly.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/mpi.hpp>
#include <pinn/distributed/detail/placement.hpp>

namespace pinn::detail {
namespace {

Situation situation_of(const Launch& launch, bool joined) {
  return {.ranks = joined ? launch.ranks->size() : 0,
          .local_rank = launch.local_rank,
          .gpus = static_cast<int>(gpus().devices.size()),
          .why_no_gpu = gpus().why_none,
          .in_sweep = !joined && launched_by_mpi(),
          .has_card = !gpus().devices.empty() || access("/dev/nvidiactl", F_OK) == 0};
}

/// Gathers the GPU UUID of every replica of the job. A replica on a CPU has an empty one.
std::vector<std::string> uuids_of(const Placement& placement, Communicator& ranks) {
  std::vector<std::string> uuids;
  for (const DeviceId device : placement.devices) {
    const std::string mine = device.gpu ? gpus().devices[device.index].uuid : "";
    std::ranges::copy(gather_texts(ranks, mine), std::back_inserter(uuids));
  }
  return uuids;
}

/// Makes a context for each device, with its `hosts` communicator but without its `peers`.
std::vector<DeviceContext> contexts_of(const Placement& placement, const Launch& launch,
                                       double timeout) {
  const int count = static_cast<int>(placement.devices.size());
  const auto hosts = count > 1 ? thread_communicators(count, timeout) : std::vector{launch.ranks};
  std::vector<DeviceContext> contexts;
  for (const DeviceId device : placement.devices) {
    const auto index = static_cast<at::DeviceIndex>(device.index);
    contexts.push_back({.id = device.text(),
                        .device = device.gpu ? at::Device(at::kCUDA, index) : at::kCPU,
                        .queues = device.gpu,
                        .hosts = hosts[contexts.size()]});
  }
  return contexts;
}

std::shared_ptr<Communicator> peers_of(const DeviceContext& context, Link link,
                                       const DevicePool& pool) {
  if (link == Link::none) return single_communicator();
  if (link == Link::nccl) {
    return nccl_communicator(real_nccl(), *context.hosts, pool.config().timeout, pool.size() > 1);
  }
  return link == Link::staged_mpi ? staged_communicator(context.hosts) : context.hosts;
}

/// Builds the runtime's configuration, and sets LibTorch's number of threads to match.
RuntimeConfig config_of(const RuntimeOptions& options, const Launch& launch,
                        const Placement& placement, Link link) {
  const double cores =
      share_of(usable_cores(), launch.neighbours) / static_cast<double>(placement.devices.size());
  const int threads = options.threads > 0 ? options.threads : std::max(1, static_cast<int>(cores));
  at::set_num_threads(threads);
  return {.strategy = placement.strategy,
          .description = describe(placement, link, launch.ranks->size(), threads),
          .threads = threads,
          .crowded = threads > cores,
          .timeout = options.timeout,
          .ranks = launch.ranks};
}

}  // namespace

std::shared_ptr<DevicePool> assemble(const RuntimeOptions& wishes) {
  // A rank with bad settings must still join the others, to tell them.
  RuntimeOptions options{.timeout = 60};
  const std::exception_ptr bad_settings = attempt([&] { options = with_environment(wishes); });
  const bool joins = wishes.ranks == Ranks::all && launched_by_mpi();
  const Launch launch = joins ? mpi_launch(options.timeout) : lone_launch();
  Communicator& ranks = *launch.ranks;

  Placement placement;
  together(ranks, [&] {
    if (bad_settings) std::rethrow_exception(bad_settings);
    placement = place(options, situation_of(launch, joins));
    if (placement.devices.front().gpu) start_gpus(options.tf32);
  });
  const std::vector<std::string> uuids = uuids_of(placement, ranks);
  Link link = Link::none;
  together(ranks, [&] { link = choose_link(options.backend, placement.strategy, uuids); });
  require_same(ranks, fmt::format("its gradients {}", route_of(link)));

  const auto pool = std::make_shared<DevicePool>(config_of(options, launch, placement, link),
                                                 contexts_of(placement, launch, options.timeout));
  pool->each(
      [&](int i) { pool->contexts()[i].peers = peers_of(pool->contexts()[i], link, *pool); });
  return pool;
}

}  // namespace pinn::detail
