#pragma once

#include <cstdint>
#include <string_view>

namespace pinn {

/// How points are spread.
enum class Sequence : std::uint8_t {
  pseudo,
  grid,
  halton,
  hammersley,
  sobol,
  latin_hypercube,
  /// The Sobol points of stored runs that do not record their direction numbers. They differ from
  /// `sobol` beyond 16 axes.
  early_sobol
};

/// The sequence called "pseudo", "uniform" (the grid), "Halton", "Hammersley", "Sobol" or "LHS",
/// in any letter case.
[[nodiscard]] Sequence sequence_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Sequence sequence);

/// Names one set of points. Each point depends on these fields and its own number alone, so any
/// rank can make any part of the set without making the rest.
struct Draw {
  /// The number of points asked for. A grid may hold a few more, to be complete.
  std::int64_t total = 0;
  Sequence sequence = Sequence::hammersley;
  std::uint64_t seed = 0;
  /// Counts resamplings. Round 0 of a fixed sequence is the textbook one, whatever the seed;
  /// later rounds shift it at random, so that resampling always moves the points.
  std::uint64_t round = 0;
};

}  // namespace pinn
