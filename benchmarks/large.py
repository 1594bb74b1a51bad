"""Whether `solve` keeps to its time limit, and in how much memory, when a problem is very large.

The problem is Poisson's equation on a square, solved by sin πx sin πy. A run has one core.
"""

import argparse
import resource
import time
import warnings

import numpy as np
from torch import Tensor

import pinn as dde
from problems.case import laplacian


def residual(x: Tensor, u: Tensor) -> Tensor:
    return laplacian(u, x) + 2 * np.pi**2 * (np.pi * x).sin().prod(1, keepdim=True)


def model_of(case: str, square: dde.geometry.Rectangle) -> dde.Model:
    wall = dde.DirichletBC(square, 0)
    if case == "points":
        return dde.Model(dde.data.PDE(square, residual, wall, 1_000_000, 1000), outputs=1)
    partition = dde.geometry.Partition.grid(square, [64, 64], overlap=0.6)
    net = dde.nn.Decomposed(dde.nn.FNN([2, 16, 1], "sin"), partition)
    return dde.Model(dde.data.PDE(square, residual, wall, 262_144, 2048), net)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench large", description=__doc__)
    parser.add_argument("case", choices=["points", "subdomains"])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    dde.config.set_strategy(devices="cpu", threads=1)
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(options.seed)
    warnings.filterwarnings("ignore", "solve has not converged")
    square = dde.geometry.Rectangle([0, 0], [1, 1])
    model, start = model_of(options.case, square), time.perf_counter()
    model.solve(time_limit=options.seconds, verbose=0)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    x = square.random_points(10_000)
    exact = np.sin(np.pi * x).prod(1, keepdims=True)
    error = np.sqrt(np.mean((model.predict(x) - exact) ** 2)) / exact.std()
    print(model.report)
    print(f"it took {seconds:.1f} s and {megabytes:.0f} MB; the error is {error:.1e}")


if __name__ == "__main__":
    main()
