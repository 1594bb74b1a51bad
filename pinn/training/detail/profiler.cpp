#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <unistd.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/training/detail/profiler.hpp>

namespace pinn::detail {
namespace {

/// Below this gain from twice the hardware, the verdict is that it cannot help.
constexpr double worthwhile_speedup = 1.25;

std::int64_t peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

/// Returns a replica's profile as a line of text, which `replica_in` parses.
std::string figures_of(const Worker& worker, int rank, const LoopTimes& loop) {
  const DeviceContext& device_context = worker.replica().device_context;
  return fmt::format("{} {} {} {} {} {} {} {}", rank, device_context.id, loop.startup_seconds,
                     peak_memory(), device_context.device.is_cuda() ? peak_gpu_memory() : 0,
                     worker.replica().ownership->traffic() * worker.replica().parameters.itemsize(),
                     loop.seconds, fmt::join(worker.timeline()->totals(), " "));
}

ReplicaProfile replica_in(const std::string& figures, std::int64_t steps) {
  ReplicaProfile replica;
  std::istringstream words(figures);
  double other = 0;
  words >> replica.rank >> replica.device >> replica.startup_seconds >> replica.peak_memory >>
      replica.peak_gpu_memory >> replica.bytes_to_neighbours >> other;
  for (const std::string_view name : phase_names) {
    double seconds = 0;
    words >> seconds;
    other -= seconds;
    replica.phases.emplace_back(name, seconds / static_cast<double>(steps));
  }
  replica.phases.emplace_back("other", std::max(other, 0.0) / static_cast<double>(steps));
  return replica;
}

/// Hosts share no clock, so times count back from `end`, when all replicas met.
std::string events_of(const Worker& worker, int rank, double end, double length) {
  const Replica& replica = worker.replica();
  std::string text = fmt::format(
      R"({{"ph":"M","name":"process_name","pid":{0},"args":{{"name":"rank {0}"}}}},)"
      R"({{"ph":"M","name":"thread_name","pid":{0},"tid":{1},"args":{{"name":"{2}"}}}})",
      rank, replica.shard, replica.device_context.id);
  for (const Timeline::Event& event : worker.timeline()->events()) {
    text += fmt::format(
        ",\n"
        R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.1f},"dur":{:.1f}}})",
        phase_names[static_cast<int>(event.phase)], rank, replica.shard,
        1e6 * (event.start - end + length), 1e6 * event.seconds);
  }
  return text;
}

std::string trace_of(const Worker& worker, int rank) {
  Communicator& replicas = *worker.replica().device_context.hosts;
  barrier(replicas);
  const double end = now();
  const double length = std::stod(
      from_rank_0(replicas, std::to_string(end - worker.timeline()->events().front().start)));
  return fmt::format(
      R"({{"format":"pinn trace","format_version":1,"traceEvents":[{}]}})"
      "\n",
      fmt::join(gather_texts(replicas, events_of(worker, rank, end, length)), ",\n"));
}

/// The ratio of the times of a gradient on half the replica's shard and on all of it.
double cost_of_half(const Replica& replica, const CompileOptions& options) {
  // A region cannot be halved here, but its work can unless it is one subdomain.
  const Ownership& ownership = *replica.ownership;
  if (ownership.is_spatial()) {
    return ownership.is_model_parallel() && ownership.own_subdomains() < 2 ? 1 : 0.5;
  }
  Replica halved = replica;
  halved.shards *= 2;
  std::array losses{Loss(replica, options), Loss(halved, options)};
  const Tensor values = at::zeros({std::ssize(losses[0].names())}, replica.parameters.options());
  const Tensor gradient = at::zeros(replica.parameters.sizes(), values.options());
  std::array least{forever, forever};
  const double start = now();
  for (int round = 0; round < 2 || (round < 50 && now() - start < 0.2); ++round) {
    for (const int i : {0, 1}) {
      const double before = now();
      losses[i].evaluate(Split::step, values, gradient);
      replica.device_context.synchronize();
      least[i] = std::min(least[i], now() - before);
    }
  }
  return std::clamp(least[1] / least[0], 0.5, 1.0);
}

double seconds_in(const ReplicaProfile& replica, std::initializer_list<Phase> phases) {
  double seconds = 0;
  for (const Phase phase : phases) seconds += replica.phases[static_cast<int>(phase)].second;
  return seconds;
}

void judge(Profile& profile, double step, double half, bool crowded) {
  const ReplicaProfile& lead = profile.replicas.front();
  const double saved =
      (1 - half) * seconds_in(lead, {Phase::recording, Phase::forward, Phase::backward}) +
      0.5 * seconds_in(lead, {Phase::sampling});
  profile.speedup_of_doubling = step / (step - saved);
  const std::string gain = fmt::format(
      "{:.0f}% of a step shrinks with more ranks, and twice as many, on twice the hardware, would "
      "make it at most {:.2f} times as fast.",
      200 * saved / step, profile.speedup_of_doubling);
  if (crowded) {
    profile.verdict =
        "More ranks cannot help here: threads already outnumber the cores of this host, and take "
        "turns. Use fewer ranks or threads, or more hosts.";
  } else if (profile.speedup_of_doubling < worthwhile_speedup) {
    profile.verdict =
        fmt::format("More ranks cannot help: only {} Use fewer ranks, or more points.", gain);
  } else {
    profile.verdict = "More ranks can help: " + gain;
  }
}

}  // namespace

double process_age() {
  // The start is the 22nd field, and the second is a name in brackets that may hold anything.
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status);
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 22; ++field) fields >> skipped;
  double ticks = 0;
  fields >> ticks;
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return static_cast<double>(uptime.tv_sec) + 1e-9 * static_cast<double>(uptime.tv_nsec) -
         ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

Profile profile_of(Trainer& trainer, const LoopTimes& loop) {
  if (loop.steps == 0) return {.verdict = "No step was taken, so there is nothing to profile."};
  Communicator& ranks = trainer.ranks();
  const int rank = ranks.rank();
  Profile profile = trainer.each([&](const Worker& worker) {
    Profile gathered{.trace = trace_of(worker, rank)};
    for (const std::string& figures :
         gather_texts(*worker.replica().device_context.hosts, figures_of(worker, rank, loop))) {
      gathered.replicas.push_back(replica_in(figures, loop.steps));
    }
    return gathered;
  });
  together(ranks, [&] {
    if (rank != 0) return;
    judge(profile, loop.seconds / static_cast<double>(loop.steps),
          cost_of_half(trainer.lead().replica(), trainer.options()), trainer.config().crowded);
  });
  profile.verdict = from_rank_0(ranks, profile.verdict);
  profile.speedup_of_doubling =
      std::stod(from_rank_0(ranks, std::to_string(profile.speedup_of_doubling)));
  return profile;
}

}  // namespace pinn::detail
