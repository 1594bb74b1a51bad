#pragma once

#include <cstdint>
#include <vector>

#include <pinn/optim/detail/preconditioner.hpp>
#include <pinn/training/detail/replica.hpp>

namespace pinn::detail {

/// The mean and the standard deviation of each column of a table.
struct Moments {
  Eigen::ArrayXd means;
  Eigen::ArrayXd spreads;
};

/// Where units enter a replica's network: its first layer has those of the inputs, and its last
/// those of the outputs. "Outputs" are here the last layer's, before any transform. A network that
/// is code shows neither layer, and so has no outputs.
///
/// Parameters and directions are vectors on the host, in float64, that end in the variables.
class NetworkFrame {
 public:
  /// It measures inputs and outputs at the `points`, which all replicas give alike.
  NetworkFrame(const Replica& replica, Points points);

  [[nodiscard]] int outputs() const { return outputs_; }

  /// The ranges of the first layer's inputs; empty if there is not one first layer.
  [[nodiscard]] const Bounds& input_bounds() const { return input_bounds_; }

  // These five are collective, and are taken over its points.

  [[nodiscard]] Moments moments(const Tensor& parameters) const;
  /// The moments of the solution, which has been through the transforms.
  [[nodiscard]] Moments solution(const Tensor& parameters) const;
  /// The root mean square of each column of the solution's derivative along a direction.
  [[nodiscard]] Eigen::ArrayXd change_along(const Tensor& direction,
                                            const Tensor& parameters) const;
  /// This replica's share of the gradient of those mean squares by the direction, each times a
  /// weight.
  [[nodiscard]] Tensor gradient_of_change(const Tensor& direction, const Tensor& parameters,
                                          const Eigen::ArrayXd& weights) const;
  /// The outputs' moments after a step along a direction, were they linear in it.
  [[nodiscard]] Moments moments_after(const Tensor& direction, const Tensor& parameters) const;

  /// New weights whose outputs are zero, and the present variables. `detail` is the scale of the
  /// first layer, as in `with_first_layer`.
  [[nodiscard]] Tensor blank(double detail) const;
  /// With a last layer of zeros.
  [[nodiscard]] Tensor silenced(const Tensor& parameters) const;

  // Directions in the space of the parameters.

  /// Adds 1 to an output.
  [[nodiscard]] Tensor shift(int output) const;
  /// Collective. Adds a random function to each output, with the mean 0 and the spread 1, which is
  /// made of the last hidden layer's functions at `parameters`. For a network that is code, it
  /// changes all weights at random, so that the solution changes by about its own spread.
  [[nodiscard]] Tensor ripple(const Tensor& parameters, std::uint64_t draw) const;
  /// The part of a direction that lies in the last layer and acts on one output.
  [[nodiscard]] Tensor part_for(int output, const Tensor& direction) const;
  /// Has entries from −1 to 1, which do not depend on the number of replicas.
  [[nodiscard]] Tensor random_direction(std::uint64_t draw) const;

  /// For outputs and variables of these sizes.
  [[nodiscard]] Preconditioner preconditioner(const Eigen::ArrayXd& outputs,
                                              const Eigen::ArrayXd& variables) const;

 private:
  /// What `field(parameters, x)` gives at this replica's points, with gradients by both on.
  template <class Function>
  [[nodiscard]] Tensor at_points(const Tensor& parameters, const Function& field) const;
  template <class Function>
  [[nodiscard]] Moments moments_over_points(const Tensor& parameters, const Function& field) const;
  void mark(const Architecture& network, std::int64_t offset, bool carries_shift);
  void measure_inputs(const Architecture& network);

  const Replica& replica_;
  int outputs_ = 0;
  Points all_points_;
  Bounds input_bounds_;
  /// This replica's share of them, in the network's precision.
  Tensor points_;
  /// For each parameter of the last layer, the output that it acts on; −1 for the others.
  Tensor output_of_;
  /// Is 1 at the biases that shift an output, and 0 elsewhere.
  Tensor shifts_;
  /// The reciprocal of its input's half range for a weight of the first layer, and 1 elsewhere.
  Tensor input_scales_;
  std::vector<Preconditioner::Centring> centrings_;
};

}  // namespace pinn::detail
