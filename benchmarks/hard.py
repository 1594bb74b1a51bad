"""Runs `solve` on a chip on a heat spreader, the lid-driven cavity at Re = 1,000, and many waves.

Each has only its physics. The chip is scored against finite elements, the cavity against the
centre lines of Ghia, Ghia and Shin (1982), and the waves against their closed form.
"""

import argparse
import warnings
from typing import Any

import h5py
import numpy as np
from torch import Tensor

import pinn as dde
from problems.case import Array, navier_stokes
from problems.chip import AMBIENT, Package
from problems.pinnacle import DATA, cavity_conditions, walled_square

GHIA = DATA.parent / "reference/cavity_re1000.h5"


def solved(
    data: dde.data.PDE, outputs: int, seconds: float, verbose: bool, least_squares: bool = True
) -> dde.Model:
    model = dde.Model(data, outputs=outputs)
    model.solve(time_limit=seconds, verbose=verbose, least_squares=least_squares)
    assert model.report is not None
    print(model.report)
    return model


def chip(seconds: float, verbose: bool) -> None:
    package = Package()
    model = solved(package.data(), 1, seconds or 180, verbose)
    coarse, (nodes, temperatures) = package.by_elements(6)[1], package.by_elements(10)
    rise, found = temperatures.max() - AMBIENT, model.predict(nodes)[:, 0]
    print(f"the peak rise is {found.max() - AMBIENT:.4f} K, and by elements {rise:.4f} K")
    print(f"coarser elements give {coarse.max() - AMBIENT:.4f} K")
    print(f"the largest error at a node is {np.abs(found - temperatures).max() / rise:.2%} of it")


def cavity(seconds: float, verbose: bool) -> None:
    with h5py.File(GHIA) as file:
        x, y, u, v = (file[name][()] for name in "xyuv")
    square = walled_square()
    conditions = cavity_conditions(square, lid=1)
    data = dde.data.PDE(square, lambda x, flow: navier_stokes(x, flow, 1, 1e-3), conditions)
    model = solved(data, 3, seconds or 600, verbose)
    of_u = model.predict(np.column_stack([np.full_like(y, 0.5), y]))[:, 0] - u
    of_v = model.predict(np.column_stack([x, np.full_like(x, 0.5)]))[:, 1] - v
    print(
        f"the largest errors are {np.abs(of_u).max():.3f} in u, and {np.abs(of_v).max():.3f} in v"
    )


def waves(seconds: float, verbose: bool) -> None:
    """Poisson's equation, whose solution has 8 by 11 waves and a drift."""

    def solution(x: Array) -> Any:
        return np.sin(16 * np.pi * x[:, :1]) * np.cos(22 * np.pi * x[:, 1:]) + x[:, :1]

    def residual(x: Tensor, u: Tensor) -> Tensor:
        pattern = (16 * np.pi * x[:, :1]).sin() * (22 * np.pi * x[:, 1:]).cos()
        return dde.grad.laplacian(u, x) + (16**2 + 22**2) * np.pi**2 * pattern

    square = dde.geometry.Rectangle([0, 0], [1, 1])
    x = square.random_points(10_000)
    for least_squares in (True, False):
        data = dde.data.PDE(square, residual, dde.DirichletBC(square, solution))
        model = solved(data, 1, seconds or 60, verbose, least_squares)
        error = np.sqrt(np.mean((model.predict(x) - solution(x)) ** 2)) / solution(x).std()
        print(f"with least_squares={least_squares}, the error is {error:.1e}")


def main() -> None:
    cases = {"chip": chip, "cavity": cavity, "waves": waves}
    parser = argparse.ArgumentParser(prog="./run bench hard", description=__doc__)
    parser.add_argument("--case", action="append", choices=cases, help="by default all")
    parser.add_argument("--seconds", type=float, default=0, help="by default 180, 600 and 60")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    names = options.case or [*cases]
    if "cavity" in names and not GHIA.is_file():
        parser.error(f"there is no {GHIA}; set PINN_SHARED_DATA to the folder that has reference/")
    dde.config.set_strategy(devices="cpu", threads=options.threads)
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(options.seed)
    warnings.filterwarnings("ignore", "solve has not converged")
    for name in names:
        cases[name](options.seconds, options.verbose)


if __name__ == "__main__":
    main()
