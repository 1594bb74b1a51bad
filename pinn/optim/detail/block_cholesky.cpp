#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/parallel.hpp>
#include <pinn/geometry/geometry.hpp>
#include <pinn/optim/detail/block_cholesky.hpp>

namespace pinn::detail {
namespace {

using Segments = std::vector<Sparsity::Segment>;
/// The sorted list, for each segment, of the segments that share a block with it, itself included.
using Links = std::vector<std::vector<int>>;

/// Returns the order of elimination, by minimum degree. Updates `links` so that each segment is
/// linked to the segments that come after it, fill-in included.
std::vector<int> order_of_elimination(const Segments& segments, Links& links) {
  std::vector<int> order(segments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return segments[i].joint; });
  const auto joint = std::ranges::find_if(order, [&](int i) { return segments[i].joint >= 0; });
  for (auto next = order.begin(); next != joint; ++next) {
    std::iter_swap(next, std::ranges::min_element(next, joint, {}, [&](int i) {
                     return std::pair(links[i].size(), i);
                   }));
    for (const int other : links[*next]) {
      if (other == *next) continue;
      std::vector<int> both;
      std::ranges::set_union(links[other], links[*next], std::back_inserter(both));
      std::erase(both, *next);
      links[other] = std::move(both);
    }
  }
  return order;
}

auto matrix_in(const Tensor& values) {
  return Points::Map(values.const_data_ptr<double>(), values.size(0), values.size(1));
}

}  // namespace

std::size_t BlockCholesky::Panel::place_of(int other) const {
  return std::ranges::lower_bound(others, other) - others.begin();
}

Tensor BlockCholesky::Panel::blocks(std::size_t first, std::size_t end) const {
  return values.slice(1, starts[first], starts[end]);
}

BlockCholesky::BlockCholesky(const Sparsity& sparsity, const Blocks& blocks)
    : joint_parameters_(sparsity.joint_parameters), panel_of_(sparsity.segments.size()) {
  const Segments& segments = sparsity.segments;
  Links links(segments.size());
  for (int i = 0; i < std::ssize(links); ++i) links[i] = {i};
  for (const auto& [pair, _] : blocks) {
    if (pair.first == pair.second) continue;
    links[pair.first].push_back(pair.second);
    links[pair.second].push_back(pair.first);
  }
  for (std::vector<int>& own : links) std::ranges::sort(own);

  const std::vector<int> order = order_of_elimination(segments, links);
  for (int i = 0; i < std::ssize(order); ++i) panel_of_[order[i]] = i;
  for (const int segment : order) {
    Panel& panel = panels_.emplace_back(Panel{.segment = segments[segment], .starts = {0}});
    for (const int other : links[segment]) {
      if (panel_of_[other] >= panel_of_[segment]) panel.others.push_back(panel_of_[other]);
    }
    std::ranges::sort(panel.others);
    for (const int other : panel.others) {
      panel.starts.push_back(panel.starts.back() + segments[order[other]].size);
    }
    if (panel.segment.joint < 0) ++first_joint_;
  }
}

double BlockCholesky::bytes() const {
  double numbers =
      2 * static_cast<double>(joint_parameters_) * static_cast<double>(joint_parameters_);
  for (const Panel& panel : panels_) {
    numbers += static_cast<double>(panel.segment.size * panel.starts.back());
  }
  return numbers * sizeof(double);
}

void BlockCholesky::load(const Blocks& blocks) {
  for (Panel& panel : panels_) {
    if (!panel.values.defined()) {
      panel.values = at::empty({panel.segment.size, panel.starts.back()}, at::kDouble);
    }
    panel.values.zero_();
  }
  for (const auto& [pair, block] : blocks) {
    const auto [first, second] = std::minmax(panel_of_[pair.first], panel_of_[pair.second]);
    const std::size_t place = panels_[first].place_of(second);
    panels_[first]
        .blocks(place, place + 1)
        .copy_(first == panel_of_[pair.first] ? block : block.t());
  }
}

/// Subtracts the eliminated `panel`'s contribution from the panel of the block at `place`, with one
/// product for each range of blocks that are contiguous in both panels.
void BlockCholesky::take_out_of(const Panel& panel, std::size_t place) const {
  const Panel& target = panels_[panel.others[place]];
  const Tensor left = panel.blocks(place, place + 1).t();
  for (std::size_t first = place; first < panel.others.size();) {
    const std::size_t there = target.place_of(panel.others[first]);
    const std::span rest = std::span(panel.others).subspan(first);
    const std::size_t run =
        std::ranges::mismatch(rest, std::span(target.others).subspan(there)).in1 - rest.begin();
    target.blocks(there, there + run).addmm_(left, panel.blocks(first, first + run), 1, -1);
    first += run;
  }
}

bool BlockCholesky::eliminate(const Panel& panel, double shift) const {
  const Tensor corner = panel.blocks(0, 1);
  corner.diagonal().add_(shift);
  const auto [root, failure] = at::linalg_cholesky_ex(corner);
  if (failure.item<int>() != 0) return false;
  corner.copy_(root);
  const Tensor beside = panel.blocks(1, panel.others.size());
  beside.copy_(at::linalg_solve_triangular(root, beside, /*upper=*/false));
  in_parallel(std::ssize(panel.others) - 1, at::get_num_threads(),
              [&](std::int64_t i, int) { take_out_of(panel, i + 1); });
  return true;
}

bool BlockCholesky::factor(Objective& objective, const Blocks& blocks, double shift) {
  load(blocks);
  const bool has_factor =
      std::ranges::all_of(std::span(panels_).first(first_joint_),
                          [&](const Panel& panel) { return eliminate(panel, shift); });
  if (objective.any(at::full({1}, !has_factor, at::kBool))) return false;
  if (joint_parameters_ == 0) return true;

  Symmetric& joint = joint_.emplace(joint_parameters_, at::kCPU);
  for (const Panel& panel : std::span(panels_).subspan(first_joint_)) {
    const Tensor rows = joint.storage().narrow(0, panel.segment.joint, panel.segment.size);
    for (std::size_t place = 0; place < panel.others.size(); ++place) {
      const Sparsity::Segment& other = panels_[panel.others[place]].segment;
      rows.narrow(1, other.joint, other.size).copy_(panel.blocks(place, place + 1));
    }
  }
  objective.sum(joint.storage());
  return !objective.any(at::full({1}, !joint.factor(shift), at::kBool));
}

void BlockCholesky::solve_joint(Objective& objective, const Tensor& values) const {
  if (!joint_) return;
  const std::span panels = std::span(panels_).subspan(first_joint_);
  Tensor joint = at::zeros({joint_parameters_}, at::kDouble);
  for (const Panel& panel : panels) {
    const auto [offset, size, start] = panel.segment;
    joint.narrow(0, start, size).copy_(values.narrow(0, offset, size));
  }
  objective.sum(joint);
  joint = joint_->solve(joint);
  for (const Panel& panel : panels) {
    const auto [offset, size, start] = panel.segment;
    values.narrow(0, offset, size).copy_(joint.narrow(0, start, size));
  }
}

Tensor BlockCholesky::solve(Objective& objective, const Tensor& right_side) const {
  Tensor solution = right_side.clone();
  const auto part_for = [data = solution.data_ptr<double>()](const Panel& panel) {
    return Eigen::VectorXd::Map(data + panel.segment.offset, panel.segment.size);
  };
  const auto block = [](const Panel& panel, std::size_t place) {
    return matrix_in(panel.values)
        .middleCols(panel.starts[place], panel.starts[place + 1] - panel.starts[place]);
  };
  for (const Panel& panel : std::span(panels_).first(first_joint_)) {
    block(panel, 0).triangularView<Eigen::Lower>().solveInPlace(part_for(panel));
    for (std::size_t place = 1; place < panel.others.size(); ++place) {
      part_for(panels_[panel.others[place]]).noalias() -=
          block(panel, place).transpose() * part_for(panel);
    }
  }
  solve_joint(objective, solution);
  for (std::size_t number = first_joint_; number-- > 0;) {
    const Panel& panel = panels_[number];
    for (std::size_t place = 1; place < panel.others.size(); ++place) {
      part_for(panel).noalias() -= block(panel, place) * part_for(panels_[panel.others[place]]);
    }
    block(panel, 0).transpose().triangularView<Eigen::Upper>().solveInPlace(part_for(panel));
  }
  return solution;
}

}  // namespace pinn::detail
