#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <pinn/distributed/detail/device_pool.hpp>
#include <pinn/geometry/partition.hpp>
#include <pinn/optim/detail/sparsity.hpp>
#include <pinn/problem/detail/point_set.hpp>
#include <pinn/problem/pde.hpp>

namespace pinn::detail {

/// Which rows of a set some rows are: a `run` of them, or else those that are `scattered`.
struct RowNumbers {
  Shard run;
  std::vector<std::int64_t> scattered;

  [[nodiscard]] Tensor tensor() const;
};

struct LocalPoints {
  Points rows;
  RowNumbers numbers;
};

/// Which points and which parameters are one replica's.
///
/// Of a decomposed network, it owns a run of the subdomains and the points in them. Its parameters
/// are copies of the neighbours' networks that reach in there, then its own, and then what all
/// share: coarse networks and variables. Of one network, all is shared.
class Ownership {
 public:
  Ownership(const PDE& problem, const FNN& whole, const DeviceContext& device_context);

  [[nodiscard]] const FNN& whole() const { return whole_; }
  /// The same, with only the weights that this replica has.
  [[nodiscard]] const FNN& held() const { return held_; }
  [[nodiscard]] bool is_decomposed() const { return whole_.decomposition() != nullptr; }
  /// Whether points are dealt out by where they are.
  [[nodiscard]] bool is_spatial() const { return regions_.has_value(); }
  [[nodiscard]] int owner_of(const Point& x) const;
  /// The rows in its region, which go by their first point; or else those of the shard.
  [[nodiscard]] LocalPoints local_points(const PointSet& set, int shard, int shards) const;

  /// Among its parameters.
  [[nodiscard]] Shard own() const { return own_; }
  [[nodiscard]] int own_subdomains() const;
  [[nodiscard]] Sparsity sparsity(std::int64_t variables) const;

  // The last axis of these tensors has a number for each weight, and may go on with the variables.

  [[nodiscard]] Tensor held_part_of(const Tensor& all) const;
  /// Collective. On the host.
  [[nodiscard]] Tensor assembled(const Tensor& held) const;

  // Collective, and only neighbours talk.

  /// Brings the copies up to date.
  [[nodiscard]] Completion fetch_copies(const Tensor& parameters) const;
  /// Moves the gradient by the copies to their owners.
  [[nodiscard]] Completion return_gradient(const Tensor& gradient) const;
  /// How many numbers it sends in those two.
  [[nodiscard]] std::int64_t traffic() const;

 private:
  struct Neighbour {
    int replica = 0;
    /// Where its networks are among the parameters here, and the places of those that it copies.
    Shard borrowed;
    Tensor lent;
  };

  void hold_patches(bool needs_all);
  void meet_neighbours(const std::vector<std::vector<int>>& copies);

  DeviceContext device_context_;
  int shard_;
  FNN whole_;
  FNN held_;
  std::optional<Partition> regions_;
  /// Of each region.
  std::vector<int> owners_;
  std::vector<bool> is_copied_;
  Shard own_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace pinn::detail
