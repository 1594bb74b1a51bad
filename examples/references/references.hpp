// Solutions by classical methods, for the examples that have no closed form.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include <pinn/geometry/geometry.hpp>

namespace reference {

/// A solution as a function of (x, t), or of (x, y).
using Solution = std::function<double(double, double)>;

/// u_t + u·u_x = ν·u_xx with u(x, 0) = −sin πx, by the Cole–Hopf formula.
[[nodiscard]] Solution burgers(double nu);

enum class Ends : std::uint8_t { periodic, fixed };

/// u_t = diffusion·u_xx + 5u − 5u³ on [−1, 1] × [0, 1] with u(x, 0) = x² cos πx, by finite
/// differences on `cells` and twice as many. For a diffusion of 1e-4 it is good to 1e-6.
[[nodiscard]] Solution allen_cahn(double diffusion, Ends ends, int cells = 4096);

/// u_t + u·u_x + dispersion·u_xxx = 0, periodic on [−1, 1] × [0, 1] with u(x, 0) = cos πx, by a
/// Fourier method.
[[nodiscard]] Solution kdv(double dispersion);

/// −Δu = 1 on [−1, 1]² without the quadrant x, y > 0, and u = 0 on the boundary, by finite
/// differences.
[[nodiscard]] Solution poisson_on_l_shape();

struct Lorenz {
  double sigma;
  double rho;
  double beta;
};

/// A row of (x, y, z) for each of the increasing `times`, from `start` at time 0.
[[nodiscard]] pinn::Points trajectory(Lorenz system, const Eigen::Vector3d& start,
                                      const Eigen::VectorXd& times);

/// A velocity on a centre line of the lid-driven cavity.
struct Station {
  double position;
  double velocity;
};

// At Re = 100, from Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982). Good to about 0.01.
/// u at (0.5, y)
inline constexpr std::array<Station, 15> cavity_u{{{0.0547, -0.03717},
                                                   {0.0625, -0.04192},
                                                   {0.0703, -0.04775},
                                                   {0.1016, -0.06434},
                                                   {0.1719, -0.10150},
                                                   {0.2813, -0.15662},
                                                   {0.4531, -0.21090},
                                                   {0.5000, -0.20581},
                                                   {0.6172, -0.13641},
                                                   {0.7344, 0.00332},
                                                   {0.8516, 0.23151},
                                                   {0.9531, 0.68717},
                                                   {0.9609, 0.73722},
                                                   {0.9688, 0.78871},
                                                   {0.9766, 0.84123}}};
/// v at (x, 0.5)
inline constexpr std::array<Station, 15> cavity_v{{{0.0625, 0.09233},
                                                   {0.0703, 0.10091},
                                                   {0.0781, 0.10890},
                                                   {0.0938, 0.12317},
                                                   {0.1563, 0.16077},
                                                   {0.2266, 0.17507},
                                                   {0.2344, 0.17527},
                                                   {0.5000, 0.05454},
                                                   {0.8047, -0.24533},
                                                   {0.8594, -0.22445},
                                                   {0.9063, -0.16914},
                                                   {0.9453, -0.10313},
                                                   {0.9531, -0.08864},
                                                   {0.9609, -0.07391},
                                                   {0.9688, -0.05906}}};

}  // namespace reference
