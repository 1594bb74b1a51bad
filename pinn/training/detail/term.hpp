#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/training/detail/replica.hpp>

namespace pinn::detail {

enum class Split : std::uint8_t { train, test };

/// Whether each rank has a part of a term's points, or all of them.
enum class Spread : std::uint8_t { sharded, replicated };

struct TermSource {
  Equations equations;
  Spread spread;
  std::function<PointSet(Split)> points;
};

/// The PDE or one condition: its equations, its points and its engine. It never communicates.
class Term {
 public:
  /// Examines the equations and chooses how to run them.
  Term(const Replica& replica, TermSource source, Engine engine);

  [[nodiscard]] const std::string& name() const { return source_.equations.name; }
  [[nodiscard]] int equations() const { return source_.equations.count; }
  [[nodiscard]] bool on_taylor() const { return on_taylor_; }
  [[nodiscard]] bool is_pointwise() const { return pointwise_; }
  /// Why it does not run the usual way; empty if it does.
  [[nodiscard]] const std::string& remark() const { return remark_; }

  /// Fetches this rank's points anew.
  void load_points();

  /// This rank's share of each weighted mean square: summed over the ranks, they are the losses.
  /// Adds their gradient to `gradient`, if that is defined.
  [[nodiscard]] std::vector<double> evaluate(Split split, std::span<const double> weights,
                                             const Tensor& gradient);

 private:
  struct Batch {
    Tensor points;
    /// What a point's square counts for in the mean, once all ranks are summed.
    double share = 0;
  };

  void choose_engine(Engine engine, const std::optional<std::string>& obstacle);
  [[nodiscard]] Batch batch_of(Split split) const;

  const Replica& replica_;
  TermSource source_;
  std::unique_ptr<Evaluator> evaluator_;
  bool on_taylor_ = false;
  bool pointwise_ = true;
  std::string remark_;
  Batch train_;
  /// Made when it is first needed.
  Batch test_;
};

}  // namespace pinn::detail
