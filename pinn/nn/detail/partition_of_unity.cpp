#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/checksum.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/embedding.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/detail/partition_of_unity.hpp>

namespace pinn::detail {
namespace {

/// Selects each set of `rows` from `whole`, all in one operation, since each separate selection
/// would have a gradient as large as `whole`.
std::vector<Tensor> selections_of(const Tensor& whole, const std::vector<Tensor>& rows) {
  std::vector<std::int64_t> counts(rows.size());
  std::ranges::transform(rows, counts.begin(), &Tensor::numel);
  return whole.index_select(0, at::cat(rows).to(whole.device())).split_with_sizes(counts);
}

void needs(bool holds, std::string_view what) {
  if (!holds) throw std::invalid_argument(fmt::format("a decomposed network needs {}", what));
}

void check(const std::vector<FNN>& networks, const Partition& fine) {
  needs(networks.size() == 1 || std::ssize(networks) == fine.size(),
        fmt::format("one network or {}, not {}", fine.size(), networks.size()));
  for (const FNN& network : networks) {
    needs(network.code() == nullptr && network.decomposition() == nullptr,
          "networks that are fully connected");
    needs(!network.transforms().input && network.normalization().mean.empty(),
          "networks with no input transform or normalization, as it scales the points itself");
    needs(network.layers().front() == fine.dim(),
          fmt::format("networks with {} inputs, not {}", fine.dim(), network.layers().front()));
    needs(network.layers().back() == networks.front().layers().back(),
          "networks with the same number of outputs");
    needs(&network == networks.data() ||
              (!network.transforms().output && network.options().factors.empty()),
          "its output transform and factors on the first network alone");
  }
}

Patch patch_on(Partition::Subdomain subdomain, int kind, std::int64_t size) {
  Patch patch{.kind = kind, .size = size};
  const auto& [lower, upper] = subdomain.support;
  for (const double centre : Eigen::RowVectorXd((lower + upper) / 2)) patch.frame.push_back(centre);
  for (const double side : Eigen::RowVectorXd(upper - lower)) patch.frame.push_back(2 / side);
  std::ranges::stable_sort(subdomain.ramps, {}, &Partition::Ramp::axis);
  for (const auto& [axis, at, slope] : subdomain.ramps) {
    patch.frame.insert(patch.frame.end(), {at, slope});
    patch.ramp_axes.push_back(axis);
  }
  return patch;
}

/// Evaluates a ramp that rises from 0 at −1/2 to 1 at 1/2, with three continuous derivatives.
Tensor ramp_at(const Tensor& place) {
  const Tensor t = place.clamp(-0.5, 0.5);
  const Tensor square = t.mul(t);
  return square.mul(-20).add(21).mul(square).sub(8.75).mul(square).add(2.1875).mul(t).add(0.5);
}

}  // namespace

PartitionOfUnity::PartitionOfUnity(const std::vector<FNN>& networks, const Partition& fine,
                                   const std::vector<Partition>& coarse)
    : levels_{fine}, networks_(networks) {
  check(networks, fine);
  for (const Partition& level : coarse) {
    needs(level.dim() == fine.dim() && (level.overlaps() || level.size() == 1),
          "coarse partitions of the same axes that overlap, or are one subdomain");
    levels_.push_back(level);
  }
  for (const FNN& network : networks) architectures_.push_back(architecture_of(network));
  for (const Partition& level : levels_) {
    for (int i = 0; i < level.size(); ++i) {
      const int kind = &level == levels_.data() && networks.size() > 1 ? i : 0;
      patches_.push_back(patch_on(level.subdomain(i), kind, architectures_[kind].parameters));
    }
  }
  std::vector<int> all(patches_.size());
  std::iota(all.begin(), all.end(), 0);
  hold(all, 0);
  needs(weight_count_ <= 1 << 30, "at most 2^30 weights");
}

void PartitionOfUnity::hold(const std::vector<int>& numbers, int copies) {
  held_ = numbers;
  weight_count_ = copied_weights_ = 0;
  for (Patch& patch : patches_) patch.offset = -1;
  for (const int number : numbers) {
    patches_[number].offset = std::exchange(weight_count_, weight_count_ + patches_[number].size);
    if (copies-- > 0) copied_weights_ = weight_count_;
  }
}

PartitionOfUnity PartitionOfUnity::holding(const std::vector<int>& numbers, int copies) const {
  PartitionOfUnity part = *this;
  part.hold(numbers, copies);
  return part;
}

FNN PartitionOfUnity::outline() const {
  const FNN& first = networks_.front();
  return {{first.layers().front(), first.layers().back()},
          first.activation(),
          {.transforms = first.transforms(), .factors = first.options().factors}};
}

std::string PartitionOfUnity::text() const {
  std::vector<int> sizes;
  std::string all;
  for (const Partition& level : levels_) {
    sizes.push_back(level.size());
    for (const auto& [axis, at, width, below] : level.cuts()) {
      all += fmt::format("{} {:.7g} {:.7g} {},", axis, at, width, below);
    }
  }
  for (const FNN& network : networks_) all += text_of(network) + network.activation();
  return fmt::format("{}{} on {} subdomains, of checksum {:x}", text_of(networks_.front()),
                     networks_.size() > 1 ? " and others" : "", fmt::join(sizes, " + "),
                     checksum(std::span<const char>(all)));
}

std::map<int, std::vector<std::int64_t>> PartitionOfUnity::visits(const Tensor& x) const {
  const Points points = to_points(x.detach().cpu());
  std::vector<std::vector<std::int64_t>> rows(patches_.size());
  std::vector<int> covering;
  for (int first = 0; const Partition& level : levels_) {
    for (Eigen::Index row = 0; row < points.rows(); ++row) {
      covering.clear();
      level.add_covering(points.row(row), covering);
      for (const int number : covering) rows[first + number].push_back(row);
    }
    first += level.size();
  }
  std::map<int, std::vector<std::int64_t>> visits;
  for (int number = 0; number < std::ssize(rows); ++number) {
    if (rows[number].empty()) continue;
    if (patches_[number].offset < 0) {
      throw std::logic_error(fmt::format("the point {} needs a network that is another rank's",
                                         text_of(points.row(rows[number].front()))));
    }
    visits[number] = std::move(rows[number]);
  }
  return visits;
}

Tensor PartitionOfUnity::sum_at(const Tensor& x, const Tensor& parameters) const {
  const Tensor zeros = x.new_zeros({x.size(0), networks_.front().layers().back()});
  if (x.size(0) == 0) return zeros.add(x.sum(1, /*keepdim=*/true));
  std::vector<const Patch*> visited;
  std::vector<Tensor> rows;
  std::vector<Tensor> places;
  for (const auto& [number, own] : visits(x)) {
    const Patch& patch = *visited.emplace_back(&patches_[number]);
    rows.push_back(at::tensor(own, at::kLong));
    places.push_back(at::arange(patch.offset, patch.offset + patch.size, at::kLong));
  }
  const std::vector<Tensor> points = selections_of(x, rows);
  const std::vector<Tensor> weights = selections_of(parameters, places);
  std::vector<Tensor> values;
  for (std::size_t i = 0; i < visited.size(); ++i) {
    const Patch& patch = *visited[i];
    const Tensor frame = at::tensor(patch.frame, at::kDouble).to(x.options()).unsqueeze(0);
    const Tensor y = through_layers(architectures_[patch.kind], weights[i],
                                    framed_features(networks_[patch.kind], points[i], frame));
    values.push_back(windowed(y, patch.ramp_axes, points[i], frame));
  }
  return zeros.index_add(0, at::cat(rows).to(x.device()), at::cat(values));
}

Tensor framed_features(const FNN& network, const Tensor& x, const Tensor& frame) {
  const std::int64_t dim = x.size(1);
  return embed(network.options(), x, x.sub(frame.narrow(1, 0, dim)).mul(frame.narrow(1, dim, dim)));
}

Tensor windowed(const Tensor& y, std::span<const int> ramp_axes, const Tensor& x,
                const Tensor& frame) {
  // Ramps along one axis are multiplied first, which leaves the fewest derivatives to take.
  std::map<int, Tensor> by_axis;
  for (std::int64_t column = 2 * x.size(1); const int axis : ramp_axes) {
    const Tensor ramp = ramp_at(
        x.narrow(1, axis, 1).sub(frame.narrow(1, column, 1)).mul(frame.narrow(1, column + 1, 1)));
    by_axis[axis] = by_axis.contains(axis) ? by_axis[axis].mul(ramp) : ramp;
    column += 2;
  }
  Tensor window;
  for (const auto& [_, factor] : by_axis) window = window.defined() ? window.mul(factor) : factor;
  return window.defined() ? y.mul(window) : y;
}

}  // namespace pinn::detail
