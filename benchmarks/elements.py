"""Times `solve` on the physics alone, beside NGSolve's elements of high order, on all cores.

A time includes stating the problem, and for NGSolve the mesh. `solve` is asked for the target, and
its figures are medians over the seeds. NGSolve gets the fastest mesh and order that reach it.
"""

import argparse
import statistics
import time
import warnings
from typing import NamedTuple

import numpy as np

import pinn as dde
from step import output_of
from workers.accuracy_worker import PROBLEMS, Array, bumps_at, error_of, truth_of

#: Nothing in pinn was chosen with these.
SEEDS = (31, 32, 33)


class Case(NamedTuple):
    target: float
    seconds: float


CASES = {
    "helmholtz": Case(1e-11, 60),
    "poisson": Case(1e-8, 60),
    "kovasznay": Case(1e-10, 120),
    "burgers": Case(1e-9, 300),
}


def poisson() -> dde.Model:
    def residual(x: Array, u: Array) -> Array:
        return dde.grad.laplacian(u - bumps_at(x), x)

    square = dde.geometry.Rectangle([0, 0], [1, 1])
    return dde.Model(dde.data.PDE(square, residual, dde.DirichletBC(square, bumps_at)), outputs=1)


def by_solve(name: str, seed: int) -> tuple[float, float]:
    dde.config.set_random_seed(seed)
    start = time.perf_counter()
    model = poisson() if name == "poisson" else PROBLEMS[name].build(dde, None)
    model.solve(error=CASES[name].target, time_limit=CASES[name].seconds, verbose=0)
    seconds = time.perf_counter() - start
    points, truth = truth_of(name)
    return seconds, error_of(model.predict(points), truth)


def best_of_elements(name: str) -> str:
    """NGSolve has a process of its own, as its threads can crash in the OpenMP that pinn uses."""
    runs = np.loadtxt(output_of("ngsolve", name).splitlines())
    seconds, error, cells, order = min(runs, key=lambda r: (max(r[1], CASES[name].target), r[0]))
    across = 2 * cells if name == "burgers" else cells
    return f"{error:.1e} | {seconds:.2g} | {across:g} × {cells:g} of order {order:g}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench elements", description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="by default all")
    parser.add_argument("--seed", action="append", type=int, help=f"by default {SEEDS}")
    options = parser.parse_args()
    dde.config.set_default_float("float64")
    warnings.filterwarnings("ignore", "solve has not converged")
    print("| problem | target | pinn | seconds | NGSolve | seconds | its elements |")
    print("|---|---|---|---|---|---|---|")
    for name in options.case or CASES:
        case = CASES[name]
        runs = [by_solve(name, seed) for seed in options.seed or SEEDS]
        seconds, error = map(statistics.median, zip(*runs, strict=True))
        cells = f"{case.target:.0e} | {error:.1e} | {seconds:.3g} | {best_of_elements(name)}"
        print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
