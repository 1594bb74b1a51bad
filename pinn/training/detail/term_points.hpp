#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <pinn/problem/detail/batch_body.hpp>
#include <pinn/training/detail/replica.hpp>

namespace pinn::detail {

/// `step` is the training points, or this step's mini-batch of them. `held_out` ones are like
/// them, but are never trained on.
enum class Split : std::uint8_t { step, train, test, held_out };

/// Whether each replica has a part of a term's points, or all of them.
enum class Spread : std::uint8_t { sharded, replicated };

/// Where a term's points come from.
struct PointSource {
  /// The rows that a sampler gives, for a test or not.
  std::function<PointSet(const Sampler& sampler, bool is_test)> rows;
  Spread spread = Spread::sharded;
  /// 0 for all points at every step.
  std::int64_t batch_size = 0;
  RandomKey batch_key{0};
  /// Whether resampling each region changes them.
  bool has_interior = false;
  bool has_boundary = false;
  /// Whether the last column multiplies the residuals. The sets have ones there.
  bool is_weighted = false;
  /// Whether the residuals need all points at once. They then never get other points.
  bool is_whole = false;
  /// Whether they are measurements.
  bool is_observed = false;
};

/// One replica's points of one term, on its device.
class TermPoints {
 public:
  struct Part {
    Tensor rows;
    /// The first two, on the host.
    Tensor on_host;
    /// What a point's square counts for in the mean, once all replicas are summed.
    double share = 0;
    RowNumbers numbers;
  };

  TermPoints(const Replica& replica, std::string name, PointSource source);

  /// Follows the sampler after it has drawn new points.
  void reload(bool interior, bool boundary);
  [[nodiscard]] const Part& get(Split split);

  /// This step's points, less those that other replicas have too. It is on the host.
  [[nodiscard]] Part unshared();

  /// About `most` at most of the rows that another sampler gives: this replica's share of them, on
  /// the host, and their number over all replicas.
  [[nodiscard]] std::pair<Tensor, std::int64_t> drawn_by(const Sampler& sampler,
                                                         std::int64_t most) const;
  /// Takes the points in batches of this size, if they can be split and the user has chosen no
  /// size. 0 lifts the limit.
  void limit_batches(std::int64_t size);

  /// Gives the step's points their weights, from those of all. They last until the next reload.
  void weigh(const Tensor& all) const;
  /// Of the rows that it holds, among all.
  [[nodiscard]] Tensor numbers() const { return (batches_ ? pool_ : step_).numbers.tensor(); }
  [[nodiscard]] bool is_weighted() const { return source_.is_weighted; }
  /// Whether they change when the boundary is drawn again.
  [[nodiscard]] bool follows_boundary() const { return source_.has_boundary; }
  [[nodiscard]] bool is_observed() const { return source_.is_observed; }

  // Over all replicas.
  [[nodiscard]] std::int64_t total() const { return total_; }
  [[nodiscard]] std::int64_t in_a_step() const { return batches_ ? batches_->size : total_; }

  [[nodiscard]] bool in_batches() const { return batches_.has_value(); }
  /// The training points that it holds.
  [[nodiscard]] const Tensor& held() const { return batches_ ? pool_.rows : step_.rows; }
  /// Such as "240 of 480, sharded".
  [[nodiscard]] std::string placement() const;

 private:
  [[nodiscard]] Shard my_part_of(std::int64_t count) const;
  [[nodiscard]] double share_in(std::int64_t count) const;
  /// With this replica's rows, unless a `run` is given.
  void fill(Part& part, const PointSet& set, std::optional<Shard> run = {}) const;
  [[nodiscard]] PointSet set_for(Split split) const;
  void load();
  void pick_batch() const;

  const Replica& replica_;
  std::string name_;
  PointSource source_;
  std::optional<Batches> batches_;
  std::int64_t batch_limit_ = 0;
  std::int64_t total_ = 0;
  Part step_;
  /// The points that this replica's batches are picked from.
  Part pool_;
  // Made when they are first needed.
  Part train_;
  Part test_;
  Part held_out_;
};

}  // namespace pinn::detail
