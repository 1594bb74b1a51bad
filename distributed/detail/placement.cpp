#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/support/numbers.hpp>
#include <pinn/detail/support/refusal.hpp>
#include <pinn/distributed/detail/placement.hpp>

namespace pinn {
namespace {

constexpr detail::Names<Strategy, 4> strategies{{{"auto", Strategy::automatic},
                                                 {"one-device", Strategy::one_device},
                                                 {"mirrored", Strategy::mirrored},
                                                 {"multi-worker", Strategy::multi_worker}}};
constexpr detail::Names<Backend, 3> backends{
    {{"auto", Backend::automatic}, {"nccl", Backend::nccl}, {"mpi", Backend::mpi}}};

}  // namespace

Strategy strategy_named(std::string_view name) {
  return detail::value_named(strategies, name, "strategy");
}

std::string_view name_of(Strategy strategy) { return detail::name_of(strategies, strategy); }

Backend backend_named(std::string_view name) {
  return detail::value_named(backends, name, "backend");
}

namespace detail {
namespace {

constexpr int most_threads = 1024;
constexpr int most_logical_cpus = 256;
constexpr double usual_timeout = 600;
constexpr double longest_timeout = 1e8;

/// Reads an environment variable. An empty one counts as unset.
std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return {};
  return value;
}

double timeout_of(double asked) {
  if (const auto text = variable("PINN_TIMEOUT"); asked == 0 && text) {
    asked = parsed<double>(*text).value_or(0);
    if (asked == 0) throw refusal("PINN_TIMEOUT is \"{}\", but must be a positive number", *text);
  }
  if (asked >= 0 && asked <= longest_timeout) return asked > 0 ? asked : usual_timeout;
  throw refusal("the timeout is {}, but must be over 0 and at most 1e8 seconds", asked);
}

int threads_of(long asked) {
  if (const auto text = variable("OMP_NUM_THREADS"); asked == 0 && text) {
    asked = std::strtol(text->c_str(), nullptr, 10);
  }
  if (asked >= 0 && asked <= most_threads) return static_cast<int>(asked);
  throw refusal("cannot run {} threads; ask for 1 to {}, or 0 for a share of the cores", asked,
                most_threads);
}

DeviceId existing(DeviceId device, const Situation& situation) {
  if (device.gpu && situation.gpus == 0) {
    throw refusal("a GPU was asked for, but there is none: {}", situation.why_no_gpu);
  }
  if (device.index < (device.gpu ? situation.gpus : most_logical_cpus)) return device;
  if (!device.gpu) throw refusal("there can be at most {} logical CPU devices", most_logical_cpus);
  throw refusal("{} was asked for, but this process sees only {}; check CUDA_VISIBLE_DEVICES",
                device.text(), counted(situation.gpus, "GPU"));
}

std::vector<DeviceId> first_devices(bool gpu, int count, const Situation& situation) {
  std::vector<DeviceId> devices;
  for (int i = 0; i < std::max(count, 1); ++i) devices.push_back(existing({gpu, i}, situation));
  return devices;
}

std::optional<DeviceId> device_named(std::string_view name) {
  for (const std::string_view kind : {"cpu:", "cuda:"}) {
    if (!name.starts_with(kind)) continue;
    const int index = parsed<int>(name.substr(kind.size())).value_or(-1);
    if (index >= 0) return DeviceId{.gpu = kind == "cuda:", .index = index};
  }
  return {};
}

std::vector<DeviceId> listed_devices(const std::string& list, const Situation& situation) {
  std::vector<DeviceId> devices;
  std::istringstream items(list + ',');
  for (std::string item; std::getline(items, item, ',');) {
    const std::optional<DeviceId> device = device_named(item);
    if (!device) {
      throw refusal(
          R"(unknown device "{}"; give "cpu", "cuda", a count, or a list such as "cuda:0,cuda:1")",
          item);
    }
    if (std::ranges::count(devices, *device) > 0) throw refusal("{} is listed twice", item);
    if (!devices.empty() && devices.front().gpu != device->gpu) {
      throw refusal("the devices \"{}\" mix CPUs and GPUs", list);
    }
    devices.push_back(existing(*device, situation));
  }
  return devices;
}

std::vector<DeviceId> allowed_devices(std::string text, const Situation& situation) {
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool has_gpus = situation.gpus > 0;
  if (text.empty() || text == "auto") return first_devices(has_gpus, situation.gpus, situation);
  if (text == "cuda") return first_devices(true, situation.gpus, situation);
  if (text == "cpu") return first_devices(false, 1, situation);
  const int count = parsed<int>(text).value_or(0);
  return count > 0 ? first_devices(has_gpus, count, situation) : listed_devices(text, situation);
}

Placement automatic(const RuntimeOptions& options, const Situation& situation, int devices) {
  if (situation.ranks > 1) {
    return {Strategy::multi_worker, fmt::format("{} ranks were launched", situation.ranks)};
  }
  if (options.backend == Backend::mpi) return {Strategy::multi_worker, "MPI was asked for"};
  const bool listed = !options.devices.empty();
  if (situation.in_sweep && !listed) return {Strategy::one_device, "this rank works alone"};
  const Strategy strategy = devices > 1 ? Strategy::mirrored : Strategy::one_device;
  if (listed) return {strategy, fmt::format("the devices are set to {}", options.devices)};
  if (situation.gpus > 0) return {strategy, "found " + counted(situation.gpus, "GPU")};
  return {strategy, "one rank, and no GPU: " + situation.why_no_gpu};
}

Link gpu_link(Backend backend, const std::vector<std::string>& uuids) {
  const bool shared = std::set(uuids.begin(), uuids.end()).size() < uuids.size();
  if (shared && backend == Backend::nccl) {
    throw refusal(
        "the nccl backend needs a GPU for each rank, but some share one; start fewer "
        "ranks on a host, or use the mpi backend");
  }
  if (shared || backend == Backend::mpi) return Link::staged_mpi;
  return uuids.size() > 1 || backend == Backend::nccl ? Link::nccl : Link::none;
}

}  // namespace

RuntimeOptions with_environment(RuntimeOptions options) {
  const bool shares_job = options.ranks == Ranks::all;
  if (const auto name = variable("PINN_STRATEGY");
      name && shares_job && options.strategy == Strategy::automatic) {
    options.strategy = value_named(strategies, *name, "PINN_STRATEGY");
  }
  if (const auto name = variable("PINN_BACKEND");
      name && shares_job && options.backend == Backend::automatic) {
    options.backend = value_named(backends, *name, "PINN_BACKEND");
  }
  if (options.devices.empty()) options.devices = variable("PINN_DEVICES").value_or("");
  options.threads = threads_of(options.threads);
  options.timeout = timeout_of(options.timeout);
  return options;
}

std::string DeviceId::text() const { return fmt::format("{}:{}", gpu ? "cuda" : "cpu", index); }

Placement place(const RuntimeOptions& options, const Situation& situation) {
  const std::vector<DeviceId> allowed = allowed_devices(options.devices, situation);
  Placement placement = options.strategy == Strategy::automatic
                            ? automatic(options, situation, static_cast<int>(allowed.size()))
                            : Placement{options.strategy, "it was asked for"};
  if (placement.strategy == Strategy::multi_worker && situation.ranks == 0) {
    throw refusal("the multi-worker strategy and the mpi backend need ranks; start with mpirun");
  }
  if (placement.strategy != Strategy::multi_worker && situation.ranks > 1) {
    throw refusal("the {} strategy is for one process, but {} ranks were launched",
                  pinn::name_of(placement.strategy), situation.ranks);
  }
  placement.devices = placement.strategy == Strategy::mirrored
                          ? allowed
                          : std::vector{allowed[situation.local_rank % allowed.size()]};
  const std::string why_not = situation.gpus > 0 ? "the devices are set to " + options.devices
                                                 : "no GPU: " + situation.why_no_gpu;
  if (situation.has_card && !allowed.front().gpu && !placement.reason.ends_with(why_not)) {
    placement.reason += ", and " + why_not;
  }
  return placement;
}

Link choose_link(Backend backend, Strategy strategy, const std::vector<std::string>& uuids) {
  if (backend == Backend::mpi && strategy != Strategy::multi_worker) {
    throw refusal("the mpi backend is for the multi-worker strategy, not for {}",
                  pinn::name_of(strategy));
  }
  const auto cpus = std::ranges::count(uuids, "");
  if (cpus == 0) return gpu_link(backend, uuids);
  if (cpus < std::ssize(uuids)) {
    throw refusal("some ranks have a GPU and some have none; see pinn-info, or ask for \"cpu\"");
  }
  if (backend == Backend::nccl) {
    throw refusal("the nccl backend needs GPUs, but the devices are CPUs");
  }
  if (strategy == Strategy::multi_worker) return Link::mpi;
  return cpus > 1 ? Link::memory : Link::none;
}

std::string_view route_of(Link link) {
  static constexpr Names<Link, 5> routes{{{"", Link::none},
                                          {"over shared memory", Link::memory},
                                          {"over MPI", Link::mpi},
                                          {"over MPI by way of the host", Link::staged_mpi},
                                          {"over NCCL", Link::nccl}}};
  return name_of(routes, link);
}

std::string describe(const Placement& placement, Link link, int ranks, int threads) {
  const DeviceId first = placement.devices.front();
  std::vector<std::string> ids(placement.devices.size());
  std::ranges::transform(placement.devices, ids.begin(), &DeviceId::text);
  const std::string where =
      placement.strategy == Strategy::multi_worker
          ? fmt::format("{} on {}", counted(ranks, "rank"), first.gpu ? "cuda" : "cpu")
          : fmt::format("{}", fmt::join(ids, ", "));
  const std::string effort = fmt::format(" with {}{}", counted(threads, "thread"),
                                         ranks > 1 || ids.size() > 1 ? " each" : "");
  return fmt::format("{} ({}): {}{}{}{}", pinn::name_of(placement.strategy), placement.reason,
                     where, first.gpu ? "" : effort, link == Link::none ? "" : ", ",
                     route_of(link));
}

}  // namespace detail
}  // namespace pinn
