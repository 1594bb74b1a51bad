#include <algorithm>
#include <bit>
#include <utility>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/layerwise/batched.hpp>
#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/layerwise/passes.hpp>
#include <pinn/derivatives/detail/layerwise/row_sums.hpp>
#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

/// A patch, with its plan and the points that it covers.
struct BatchMember {
  const Patch* patch;
  const Plan* plan;
  std::vector<std::int64_t> numbers;
  /// The first of the patch's rows in its batch.
  std::int64_t first = 0;
};

namespace {

/// Returns about half the mean number of a patch's points, so that little of a batch is padding.
std::int64_t tile_for(const std::vector<BatchMember>& members) {
  std::size_t points = 0;
  for (const BatchMember& member : members) points += member.numbers.size();
  return std::clamp<std::int64_t>(std::bit_floor(points / members.size() / 2), 4, 1024);
}

/// Adds the command that evaluates the residuals on the summed `jets` (jets, points), and replaces
/// those with their adjoints. Returns the rows of `MakeResiduals::summands`.
Tensor take_residuals(const Tables& tables, const Request& request, const Tensor& jets,
                      CommandList& commands) {
  const Tensor& points = request.points;
  const std::int64_t count = points.size(0);
  const Tensor summands = jets.new_empty({tables.weights().numel() + tables.variables(), count});
  const Tensor values = jets.new_empty({std::ssize(tables.residuals().steps), count});
  const auto work = [=, parameters = request.parameters,
                     residuals = request.residuals]<class T>(T) {
    const auto lanes = [](const Tensor& one) { return static_cast<Lane<T>*>(one.data_ptr()); };
    const std::int64_t terms = tables.weights().numel();
    launch(points.device(), count,
           MakeResiduals<T>{
               .interpreter = {.program = tables.residuals(),
                               .points = {lanes(points), points.size(1)},
                               .outputs = {lanes(jets), tables.channels().count(), count, count},
                               .variables = parameters.const_data_ptr<T>() + parameters.numel() -
                                            tables.variables(),
                               .values = lanes(values),
                               .steps = values.size(0)},
               .weights = {lanes(tables.weights()), static_cast<std::size_t>(terms)},
               .variables = tables.variables(),
               .summands = {lanes(summands), count},
               .residuals = {residuals.defined() ? lanes(residuals) : nullptr, terms}});
  };
  commands.push_back({Phase::forward, [=] { with_number_type(jets, work); }});
  return summands;
}

}  // namespace

/// The patches of one subnetwork and one set of channels. A row of the batch has a point, the
/// adjoints of the jets there, and the patch's frame. Padding repeats a point, with no adjoints.
class BatchedEvaluator::Batch {
 public:
  Batch(const NeuralField& field, std::vector<BatchMember> members, const Request& request,
        std::int64_t dim, std::int64_t workspace_bytes)
      : network_(field.architecture(*members.front().patch)),
        members_(std::move(members)),
        tile_(tile_for(members_)),
        dim_(dim),
        jets_(members_.front().plan->terms),
        workspace_bytes_(workspace_bytes) {
    std::int64_t count = 0;
    std::int64_t frame = 0;
    for (BatchMember& member : members_) {
      member.first = count;
      count += padded(member.numbers);
      frame = std::max(frame, std::ssize(member.patch->frame));
    }
    const Tensor rows = at::zeros({count, dim + jets_ + frame}, request.points.scalar_type());
    std::vector<int> plan_of_tile(count / tile_);
    std::map<const Plan*, int> numbers;
    for (const auto& [patch, plan, points, first] : members_) {
      const auto [number, is_new] = numbers.try_emplace(plan, numbers.size());
      if (is_new) plans_.emplace_back(*plan, std::vector(jets_, 1.0), request.parameters);
      const std::int64_t end = first + padded(points);
      rows.slice(0, first, end)
          .narrow(1, dim + jets_, std::ssize(patch->frame))
          .copy_(patch->frame_like(rows));
      std::fill(plan_of_tile.begin() + first / tile_, plan_of_tile.begin() + end / tile_,
                number->second);
    }
    rows_ = copy_to(request.points.device(), rows);
    plan_of_tile_ = copy_to(rows_.device(), at::tensor(plan_of_tile, at::kInt));
    weights_ = rows_.new_empty({count / tile_, network_.parameters});
  }

  /// Adds the commands that add the patches' jets to `sums` (jets, points).
  void add_jets(const Request& request, const Tensor& sums, CommandList& commands) const {
    RowSums::Sources point_of_row;
    RowSums::Sources rows_of_point;
    RowSums::Sources patch_of_tile;
    each_row([&](const BatchMember& member, std::int64_t row, std::int64_t point, bool is_padding) {
      point_of_row[row] = {point};
      if (!is_padding) rows_of_point[point].push_back(row);
      if (row % tile_ == 0) patch_of_tile[row / tile_] = {member.patch->offset};
    });
    DeviceJob forward = job();
    forward.residuals = rows_.new_empty({rows_.size(0), jets_});
    commands.push_back(
        on_device(point_of_row).setting(Phase::forward, rows_.slice(1, 0, dim_), request.points));
    commands.push_back(
        on_device(patch_of_tile).setting(Phase::forward, weights_, by_offset(request.parameters)));
    std::ranges::move(passes_for(forward, workspace_bytes_), std::back_inserter(commands));
    commands.push_back(
        on_device(rows_of_point).adding(Phase::forward, sums.t(), forward.residuals));
  }

  /// Adds the commands that pull the jets' `adjoints` (jets, points) back, and add to `gradient`.
  void add_gradient(const Tensor& adjoints, const Tensor& gradient, CommandList& commands) const {
    RowSums::Sources tiles_of_patch;
    each_row([&](const BatchMember& member, std::int64_t row, std::int64_t, bool) {
      if (row % tile_ == 0) tiles_of_patch[member.patch->offset].push_back(row / tile_);
    });
    DeviceJob backward = job();
    backward.gradient = weights_.new_empty(weights_.sizes());
    commands.push_back(seeding(adjoints));
    commands.push_back({Phase::backward, [by_tile = backward.gradient] { by_tile.zero_(); }});
    std::ranges::move(passes_for(backward, workspace_bytes_), std::back_inserter(commands));
    commands.push_back(
        on_device(tiles_of_patch).adding(Phase::backward, by_offset(gradient), backward.gradient));
  }

  /// Pulls the jets' `adjoints` back at once, and adds a piece for each patch to `jacobian`.
  void add_pieces(const Tensor& adjoints, const Tensor& parameters, Rows& jacobian) const {
    DeviceJob backward = job();
    backward.factors =
        rows_.new_empty({rows_.size(0), factor_count(network_, *members_.front().plan)});
    run({seeding(adjoints)});
    run(passes_for(backward, workspace_bytes_));
    for (const auto& [patch, plan, numbers, first] : members_) {
      const Tensor factors = backward.factors.narrow(0, first, std::ssize(numbers));
      jacobian.pieces.push_back(
          piece_of(*patch, rows_in(factors, network_, *plan, parameters.slice(0, patch->offset)),
                   numbers, jacobian.count));
    }
  }

 private:
  [[nodiscard]] std::int64_t padded(const std::vector<std::int64_t>& points) const {
    return (std::ssize(points) + tile_ - 1) / tile_ * tile_;
  }

  /// Calls `work` with each row's patch, its number, that of its point, and whether it is padding.
  template <class Work>
  void each_row(const Work& work) const {
    for (const BatchMember& member : members_) {
      const std::int64_t count = std::ssize(member.numbers);
      for (std::int64_t i = 0; i < padded(member.numbers); ++i) {
        work(member, member.first + i, member.numbers[std::min(i, count - 1)], i >= count);
      }
    }
  }

  [[nodiscard]] RowSums on_device(const RowSums::Sources& sources) const {
    return {sources, rows_.device()};
  }

  /// Views a vector by parameter as a matrix, whose row i has the patch that starts at i.
  [[nodiscard]] Tensor by_offset(const Tensor& vector) const {
    return vector.unfold(0, network_.parameters, 1);
  }

  [[nodiscard]] DeviceJob job() const {
    return {network_, plans_, weights_, rows_, tile_, plan_of_tile_};
  }

  [[nodiscard]] Command seeding(const Tensor& adjoints) const {
    RowSums::Sources point_of_row;
    each_row([&](const BatchMember&, std::int64_t row, std::int64_t point, bool is_padding) {
      if (!is_padding) point_of_row[row] = {point};
    });
    return on_device(point_of_row)
        .setting(Phase::backward, rows_.narrow(1, dim_, jets_), adjoints.t());
  }

  const Architecture& network_;
  std::vector<BatchMember> members_;
  std::int64_t tile_;
  std::int64_t dim_;
  std::int64_t jets_;
  std::int64_t workspace_bytes_;
  std::vector<Tables> plans_;
  Tensor plan_of_tile_;
  Tensor rows_;
  /// The weights of each tile's patch.
  Tensor weights_;
};

std::vector<BatchedEvaluator::Batch> BatchedEvaluator::batches_for(const Request& request) {
  const FNN& fnn = planning().fnn();
  const int dim = fnn.layers().front();
  std::vector<std::vector<BatchMember>> groups;
  for (auto& [number, numbers] : fnn.field().visits(request.points.slice(1, 0, dim))) {
    const Patch& patch = fnn.field().patches()[number];
    const Plan& plan = plans_.of(fnn, patch, channels());
    auto group = std::ranges::find_if(groups, [&](const std::vector<BatchMember>& others) {
      return others[0].patch->kind == patch.kind && others[0].plan->channels == plan.channels;
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back({&patch, &plan, std::move(numbers)});
  }
  std::vector<Batch> batches;
  batches.reserve(groups.size());
  for (std::vector<BatchMember>& members : groups) {
    batches.emplace_back(fnn.field(), std::move(members), request, dim, workspace_bytes());
  }
  return batches;
}

Tensor BatchedEvaluator::sum_jets(const std::vector<Batch>& batches, const Request& request,
                                  CommandList& commands) const {
  const std::int64_t count = std::int64_t{planning().fnn().layers().back()} * channels().count();
  Tensor jets = request.points.new_empty({count, request.points.size(0)});
  commands.push_back({Phase::forward, [jets] { jets.zero_(); }});
  for (const Batch& batch : batches) batch.add_jets(request, jets, commands);
  return jets;
}

CommandList BatchedEvaluator::write(const Request& request, const Tables& tables) {
  const std::vector<Batch> batches = batches_for(request);
  CommandList commands;
  const Tensor jets = sum_jets(batches, request, commands);
  const Tensor summands = take_residuals(tables, request, jets, commands);
  const auto add_sums = [&, ones = jets.new_ones({jets.size(1)})](Phase phase, const Tensor& sums,
                                                                  const Tensor& rows) {
    if (sums.numel() > 0) commands.push_back({phase, [=] { sums.addmv_(rows, ones); }});
  };
  const std::int64_t terms = tables.weights().numel();
  if (request.losses.defined())
    add_sums(Phase::forward, request.losses, summands.slice(0, 0, terms));
  if (!request.gradient.defined()) return commands;
  add_sums(Phase::backward, request.gradient.slice(0, planning().fnn().field().weight_count()),
           summands.slice(0, terms));
  for (const Batch& batch : batches) batch.add_gradient(jets, request.gradient, commands);
  return commands;
}

Jacobian BatchedEvaluator::jacobian(const Request& request) {
  planning().refresh(request);
  const std::vector<Batch> batches = batches_for(request);
  CommandList forward;
  const Tensor jets = sum_jets(batches, request, forward);
  run(forward);
  Jacobian jacobian;
  for (const Plan& plan : planning().plans_of_jacobian()) {
    const Tensor adjoints = jets.clone();
    CommandList commands;
    const Tensor summands =
        take_residuals({plan, request.weights, request.parameters}, request, adjoints, commands);
    run(commands);
    Rows& rows = jacobian.emplace_back(Rows{.count = jets.size(1)});
    for (const Batch& batch : batches) batch.add_pieces(adjoints, request.parameters, rows);
    std::ranges::sort(rows.pieces, {}, &Piece::offset);
    if (plan.variables == 0) continue;
    rows.pieces.push_back({planning().fnn().field().weight_count(),
                           summands.slice(0, plan.terms).t().to(at::kDouble).contiguous()});
  }
  return jacobian;
}

}  // namespace pinn::detail
