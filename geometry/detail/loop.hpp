#pragma once

#include <vector>

#include <pinn/geometry/detail/plane.hpp>

namespace pinn::detail {

/// The closed curve p(θ) = Σ cₖ exp(ikθ), which runs anticlockwise and is seen whole from 0.
class Loop {
 public:
  /// p and its first two derivatives, at θ = `angle`.
  struct Jet {
    Complex position;
    Complex velocity;
    Complex acceleration;
    double angle = 0;
  };

  /// Takes the coefficients of k = `lowest`, `lowest` + 1, and so on, with k = 0 among them.
  Loop(int lowest, std::vector<Complex> coefficients);

  [[nodiscard]] Jet at(double angle) const;
  [[nodiscard]] Jet nearest(Complex z) const;
  [[nodiscard]] double support(Complex direction) const;

  [[nodiscard]] double perimeter() const { return lengths_.back(); }
  [[nodiscard]] double area() const { return areas_.back(); }
  /// The point after this fraction of the perimeter.
  [[nodiscard]] Complex after_length(double fraction) const;
  /// The point where a ray from 0 has swept this fraction of the area.
  [[nodiscard]] Complex after_area(double fraction) const;

 private:
  using Rate = double (*)(const Jet&);

  void add_nodes_up_to(double angle);
  [[nodiscard]] std::vector<double> accumulated(Rate rate) const;
  [[nodiscard]] Complex after(double fraction, const std::vector<double>& sums, Rate rate) const;
  template <class Function>
  [[nodiscard]] Jet cheapest(const Function& cost) const;

  int lowest_;
  std::vector<Complex> coefficients_;
  /// Samples of the curve from θ = 0 to 2π, so close that it bends little between two.
  std::vector<Jet> nodes_;
  std::vector<double> lengths_;
  std::vector<double> areas_;
};

}  // namespace pinn::detail
