// How a jet passes through an activation, and how its adjoint passes back.
//
// Going forward, the chain rule gives the jet of f(z), and by the same steps that of f'(z). A
// change dz changes f(z) by f'(z)·dz, so going back is the transpose of the product rule with the
// jet of f'(z), whatever f is.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <pinn/derivatives/detail/kernels/activations.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>

namespace pinn::detail {

/// One neuron's channels, `stride` apart.
template <class V>
struct Jet {
  V* values;
  std::ptrdiff_t stride;

  PINN_HOST_DEVICE V& operator[](int channel) const { return values[channel * stride]; }
};

/// `Channels` known at compile time, so that the rules unroll: first derivatives along `Axes` axes,
/// and a Laplacian over the first `Summed` of them.
template <int Axes, int Summed>
struct LaplacianChannels {
  static constexpr auto sums = [] {
    std::array<std::array<ChannelPair, Summed>, 1> laplacian;
    for (int i = 0; i < Summed; ++i) laplacian[0][i] = {i + 1, i + 1};
    return laplacian;
  }();

  static constexpr int first_sum() { return 1 + Axes; }

  static bool match(const Channels& channels) {
    if (channels.first_sum() != first_sum() || channels.sums.size() != 1) return false;
    int count = 0;
    for (const auto [left, right] : channels.sums[0]) {
      ++count;
      if (left != count || right != count) return false;
    }
    return count == Summed;
  }
};

/// The `Channels` of a term that takes no derivative, as most conditions are.
struct ValueChannel {
  static constexpr std::array<std::array<ChannelPair, 1>, 0> sums{};

  static constexpr int first_sum() { return 1; }
  static bool match(const Channels& channels) { return channels.count() == 1; }
};

/// Calls `work` with `channels`, or with their compile-time equal for the commonest equations.
template <class Work>
void with_unrolled(const Channels& channels, const Work& work) {
  const auto tries = [&](auto fixed) { return fixed.match(channels) && (work(fixed), true); };
  if (!tries(ValueChannel{}) && !tries(LaplacianChannels<1, 1>{}) &&
      !tries(LaplacianChannels<2, 1>{}) && !tries(LaplacianChannels<2, 2>{}) &&
      !tries(LaplacianChannels<3, 2>{}) && !tries(LaplacianChannels<3, 3>{}) &&
      !tries(LaplacianChannels<4, 3>{})) {
    work(channels);
  }
}

/// Writes the derivatives of f(z) to `result`, and replaces those of z with those of f'(z). The
/// values, in channel 0, are left to the caller.
template <class V, class AnyChannels>
PINN_HOST_DEVICE void push_forward(const AnyChannels& channels, Expansion<V> f, Jet<V> z,
                                   Jet<V> result) {
  int channel = channels.first_sum();
  for (const auto& pairs : channels.sums) {
    V squares(0);
    for (const auto [left, right] : pairs) squares += z[left] * z[right];
    const V second = z[channel];
    result[channel] = f.d1 * second + f.d2 * squares;
    z[channel++] = f.d2 * second + f.d3 * squares;
  }
  for (channel = channels.first_sum() - 1; channel > 0; --channel) {
    const V first = z[channel];
    result[channel] = f.d1 * first;
    z[channel] = f.d2 * first;
  }
}

/// Turns the adjoint of the jet of f(z) into that of z, given the jet of f'(z).
template <class V, class AnyChannels>
PINN_HOST_DEVICE void pull_back(const AnyChannels& channels, Jet<V> slope, Jet<V> adjoint) {
  const V scale = slope[0];
  V value = scale * adjoint[0];
  int channel = 1;
  for (; channel < channels.first_sum(); ++channel) {
    const V first = adjoint[channel];
    value += slope[channel] * first;
    adjoint[channel] = scale * first;
  }
  for (const auto& pairs : channels.sums) {
    const V second = adjoint[channel];
    value += slope[channel] * second;
    for (const auto [left, right] : pairs) {
      if (left == right) {
        adjoint[left] += slope[left] * (second + second);
        continue;
      }
      adjoint[left] += slope[right] * second;
      adjoint[right] += slope[left] * second;
    }
    adjoint[channel++] = scale * second;
  }
  adjoint[0] = value;
}

/// Pushes the channels of order 3 and 4 through the activation, by Faà di Bruno's formula: a term
/// for each way to split the axes into groups. It reads the lower channels of z, so it must run
/// before `push_forward`.
template <class V>
PINN_HOST_DEVICE void push_higher(std::span<const HigherChannel> channels, Expansion<V> f, Jet<V> z,
                                  Jet<V> result) {
  for (std::size_t i = channels.size(); i-- > 0;) {
    const HigherChannel& channel = channels[i];
    const int all = channel.all_axes();
    const auto along = [&](int mask) { return z[channel.parts[mask]]; };
    const V one = along(all);
    V two(0);
    for (int mask = 1; mask < all; mask += 2) two += along(mask) * along(all - mask);
    V three = along(1) * along(2) * along(4);
    V four(0);
    if (channel.order == 4) {
      four = three * along(8);
      three = along(1) * (along(2) * along(12) + along(4) * along(10) + along(8) * along(6)) +
              along(2) * (along(4) * along(9) + along(8) * along(5)) +
              along(4) * along(8) * along(3);
    }
    result[channel.parts[all]] = f.d1 * one + f.d2 * two + f.d3 * three + f.d4 * four;
    z[channel.parts[all]] = f.d2 * one + f.d3 * two + f.d4 * three + f.d5 * four;
  }
}

/// Pulls back the adjoints of the channels of order 3 and 4. It adds to the lower channels, so it
/// must run after `pull_back`.
template <class V>
PINN_HOST_DEVICE void pull_higher(std::span<const HigherChannel> channels, Jet<V> slope,
                                  Jet<V> adjoint) {
  for (const HigherChannel& channel : channels) {
    const int all = channel.all_axes();
    const V own = adjoint[channel.parts[all]];
    adjoint[channel.parts[all]] = slope[0] * own;
    for (int mask = 0; mask < all; ++mask) {
      adjoint[channel.parts[mask]] += slope[channel.parts[all - mask]] * own;
    }
  }
}

}  // namespace pinn::detail
