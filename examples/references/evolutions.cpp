#include <cmath>
#include <complex>
#include <numbers>

#include <unsupported/Eigen/FFT>

#include "numerics.hpp"

namespace reference {
namespace {

using Eigen::ArrayXd;
using std::numbers::pi;

/// The number of snapshots after the one at time 0.
constexpr int frames = 400;

pinn::Points allen_cahn_table(double diffusion, Ends ends, int cells) {
  const double rate = diffusion * cells * cells / 4;
  const auto slope = [&](const ArrayXd& u) -> ArrayXd {
    ArrayXd change = 5 * (u - u.cube());
    change.segment(1, cells - 1) +=
        rate * (u.head(cells - 1) - 2 * u.segment(1, cells - 1) + u.tail(cells - 1));
    change[0] = ends == Ends::fixed ? 0 : change[0] + rate * (u[cells - 1] - 2 * u[0] + u[1]);
    change[cells] = change[0];
    return change;
  };
  const int steps = static_cast<int>(1.5 * rate / frames) + 2;  // within the limit of stability
  const ArrayXd x = ArrayXd::LinSpaced(cells + 1, -1, 1);
  ArrayXd u = x.square() * (pi * x).cos();
  pinn::Points table(frames + 1, cells + 1);
  for (auto row : table.rowwise()) {
    row = u;
    for (int step = 0; step < steps; ++step) u = runge_kutta(u, 1.0 / (frames * steps), slope);
  }
  return table;
}

}  // namespace

Solution burgers(double nu) {
  // u is a weighted mean of u(y, 0) over y = x − s·√(4νt), whose weights are smooth and die away,
  // so the trapezoid rule converges fast.
  return [nu](double x, double t) {
    double sum = 0;
    double total = 0;
    for (int i = -100; i <= 100; ++i) {
      const double s = 0.125 * i;
      const double y = x - s * std::sqrt(4 * nu * std::max(t, 0.0));
      const double weight = std::exp(-s * s - std::cos(pi * y) / (2 * pi * nu));
      sum -= weight * std::sin(pi * y);
      total += weight;
    }
    return sum / total;
  };
}

Solution allen_cahn(double diffusion, Ends ends, int cells) {
  // Richardson's extrapolation takes out the error of second order.
  const pinn::Points fine = allen_cahn_table(diffusion, ends, 2 * cells);
  const Eigen::Map<const pinn::Points, 0, Eigen::Stride<Eigen::Dynamic, 2>> even_nodes(
      fine.data(), fine.rows(), cells + 1, {fine.cols(), 2});
  return interpolating((4 * even_nodes - allen_cahn_table(diffusion, ends, cells)) / 3, 0);
}

Solution kdv(double dispersion) {
  constexpr int nodes = 256;
  constexpr int steps = 25;
  constexpr double dt = 1.0 / (frames * steps);
  using Spectrum = Eigen::ArrayXcd;
  Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
  const auto values_of = [&](const Spectrum& spectrum, int count) {
    ArrayXd u(count);
    fft.inv(u.data(), spectrum.data(), count);
    return u;
  };
  const auto spectrum_of = [&](const ArrayXd& u) {
    Spectrum spectrum(nodes / 2 + 1);
    fft.fwd(spectrum.data(), u.data(), nodes);
    return spectrum;
  };
  const Spectrum ik = std::complex(0.0, pi) * ArrayXd::LinSpaced(nodes / 2 + 1, 0, nodes / 2.0);
  const auto change = [&](const Spectrum& v) -> Spectrum {
    return -dt / 2 * ik * spectrum_of(values_of(v, nodes).square());
  };
  // Runge–Kutta, with the dispersion taken exactly by this factor for half a step.
  const Spectrum half = (-dispersion * dt / 2 * ik.cube()).exp();
  Spectrum v = spectrum_of((pi * ArrayXd::LinSpaced(nodes, -1, 1 - 2.0 / nodes)).cos());
  constexpr int fine = 8 * nodes;
  pinn::Points table(frames + 1, fine + 1);
  for (auto row : table.rowwise()) {
    Spectrum padded = Spectrum::Zero(fine / 2 + 1);
    padded.head(v.size()) = 8 * v;
    row.head(fine) = values_of(padded, fine);
    row[fine] = row[0];
    for (int step = 0; step < steps; ++step) {
      const Spectrum a = change(v);
      const Spectrum b = change(half * (v + a / 2));
      const Spectrum c = change(half * v + b / 2);
      const Spectrum d = change(half * (half * v + c));
      v = half * (half * (v + a / 6) + (b + c) / 3) + d / 6;
    }
  }
  return interpolating(std::move(table), 0);
}

pinn::Points trajectory(Lorenz system, const Eigen::Vector3d& start, const Eigen::VectorXd& times) {
  const auto slope = [&](const Eigen::Vector3d& p) {
    return Eigen::Vector3d(system.sigma * (p.y() - p.x()), p.x() * (system.rho - p.z()) - p.y(),
                           p.x() * p.y() - system.beta * p.z());
  };
  pinn::Points rows(times.size(), 3);
  Eigen::Vector3d point = start;
  for (Eigen::Index i = 0; i < times.size(); ++i) {
    const double span = times[i] - (i == 0 ? 0 : times[i - 1]);
    const int steps = 1 + static_cast<int>(span * 1e4);
    for (int step = 0; step < steps; ++step) point = runge_kutta(point, span / steps, slope);
    rows.row(i) = point;
  }
  return rows;
}

}  // namespace reference
