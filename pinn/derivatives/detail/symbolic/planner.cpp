#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <pinn/derivatives/detail/symbolic/calculus.hpp>
#include <pinn/derivatives/detail/symbolic/planner.hpp>

namespace pinn::detail {
namespace {

/// A derivative by its axes, the higher first: {none, none} is the value itself.
using Axes = std::pair<int, int>;
/// The derivatives that one channel sums.
using Sum = std::vector<Axes>;

Axes axes_of(const Node& jet) { return {jet.indices[1], jet.indices[2]}; }

bool is_second_derivative(const Node& node) {
  return node.op == Op::jet && axes_of(node).second != none;
}

std::vector<int> ids_of(const std::vector<Expr>& formulas) {
  std::vector<int> ids(formulas.size());
  std::ranges::transform(formulas, ids.begin(), &Expr::id);
  return ids;
}

class Planner {
 public:
  Planner(const Formulas& formulas, int outputs)
      : inputs_(worked_out(formulas.graph, formulas.inputs, graph_)),
        residuals_(worked_out(formulas.graph, formulas.residuals, graph_)),
        used_(graph_.needed_for(ids_of(residuals_))),
        outputs_(outputs) {
    choose_channels();
  }

  Plan plan(std::span<const double> weights) {
    return {.channels = channels(),
            .inputs = program(input_jets()),
            .residuals = program(residuals_and_adjoints(weights)),
            .terms = static_cast<int>(residuals_.size())};
  }

 private:
  Expr jet(int output, Axes axes) {
    return graph_.insert({.op = Op::jet, .indices = {output, axes.first, axes.second}});
  }

  /// Whether a residual jumps with a second derivative, which its slopes would not show.
  [[nodiscard]] bool branches_on_second_derivatives() const {
    std::vector<bool> depends(graph_.nodes().size());
    return std::ranges::any_of(used_, [&](int id) {
      const Node& node = graph_.nodes()[id];
      depends[id] = is_second_derivative(node) || std::ranges::any_of(node.operands, [&](int i) {
                      return i != none && depends[i];
                    });
      return depends[id] && (node.op == Op::less || node.op == Op::equal || node.op == Op::floor);
    });
  }

  /// The slope of every residual in one derivative of every output. If two derivatives have the
  /// very same slopes, the residuals depend only on their sum.
  std::vector<int> slopes(Axes axes) {
    std::vector<int> ids;
    for (const Expr residual : residuals_) {
      for (int output = 0; output < outputs_; ++output) {
        ids.push_back(partial_derivative(residual, jet(output, axes)).id);
      }
    }
    return ids;
  }

  void choose_channels() {
    std::set<int> first{none};
    std::set<Axes> second;
    for (const int id : used_) {
      const Node& node = graph_.nodes()[id];
      if (node.op == Op::jet) first.insert({axes_of(node).first, axes_of(node).second});
      if (is_second_derivative(node)) second.insert(axes_of(node));
    }
    for (const int axis : first) sums_.push_back({{axis, none}});

    const bool keep_apart = branches_on_second_derivatives();
    std::map<std::vector<int>, Sum> alike;
    for (const Axes& axes : second) {
      alike[keep_apart ? std::vector{axes.first, axes.second} : slopes(axes)].push_back(axes);
    }
    for (const auto& [_, sum] : alike) sums_.push_back(sum);
  }

  /// The first derivative of a sum stands for all of it, so the others have no channel.
  [[nodiscard]] int channel_of(Axes axes) const {
    const auto found = std::ranges::find(sums_, axes, [](const Sum& sum) { return sum.front(); });
    return found == sums_.end() ? none : static_cast<int>(found - sums_.begin());
  }

  [[nodiscard]] Channels channels() const {
    Channels channels;
    for (const Sum& sum : std::span(sums_).subspan(1)) {
      if (sum.front().second == none) {
        channels.axes.push_back(sum.front().first);
        continue;
      }
      std::vector<ChannelPair>& pairs = channels.sums.emplace_back();
      for (const auto& [i, j] : sum) {
        pairs.push_back({channel_of({i, none}), channel_of({j, none})});
      }
    }
    return channels;
  }

  std::vector<Expr> input_jets() {
    const auto along = [](Expr f, int axis) {
      return axis == none ? f : total_derivative(f, axis);
    };
    std::vector<Expr> jets;
    for (const Expr input : inputs_) {
      for (const Sum& sum : sums_) {
        Expr total = graph_.constant(0);
        for (const auto& [i, j] : sum) total = total + along(along(input, i), j);
        jets.push_back(total);
      }
    }
    return jets;
  }

  std::vector<Expr> residuals_and_adjoints(std::span<const double> weights) {
    std::vector<Expr> results = residuals_;
    for (int output = 0; output < outputs_; ++output) {
      for (const Sum& sum : sums_) {
        Expr adjoint = graph_.constant(0);
        for (std::size_t t = 0; t < residuals_.size(); ++t) {
          const Expr slope = partial_derivative(residuals_[t], jet(output, sum.front()));
          adjoint = adjoint + 2 * weights[t] * residuals_[t] * slope;
        }
        results.push_back(adjoint);
      }
    }
    return results;
  }

  [[nodiscard]] Node reading(const Node& jet) const {
    const int channel = channel_of(axes_of(jet));
    if (channel == none) return {.op = Op::constant, .value = 0};
    return {.op = Op::jet, .indices = {jet.indices[0], channel, none}};
  }

  [[nodiscard]] Program program(const std::vector<Expr>& results) const {
    Program program;
    std::vector<int> step_of(graph_.nodes().size());
    for (const int id : graph_.needed_for(ids_of(results))) {
      Node node = graph_.nodes()[id];
      for (int& operand : node.operands) operand = operand == none ? 0 : step_of[operand];
      step_of[id] = static_cast<int>(program.steps.size());
      program.steps.push_back(node.op == Op::jet ? reading(node) : node);
    }
    for (const Expr result : results) program.results.push_back(step_of[result.id]);
    return program;
  }

  Graph graph_;
  std::vector<Expr> inputs_;
  std::vector<Expr> residuals_;
  std::vector<int> used_;
  int outputs_;
  /// One for each channel.
  std::vector<Sum> sums_;
};

}  // namespace

Plan make_plan(const Formulas& formulas, int outputs, std::span<const double> weights) {
  return Planner(formulas, outputs).plan(weights);
}

}  // namespace pinn::detail
