"""Runs `solve` on Laplace's equation about a re-entrant corner, whose solution is singular.

The L has only its physics. The notch has a given network, with and without the corner's inputs.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np

import pinn as dde
from problems.case import Array, laplacian, radius_of

L_SHAPE = [[0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [0, -1]]
NOTCH = [*L_SHAPE[:-1], [3**-0.5, -1]]


def singular_solution(degrees: float) -> Callable[[Array], Array]:
    """Returns the harmonic function that is zero on both faces of a corner at the origin."""
    exponent = 180 / degrees

    def solution(x: Array) -> Array:
        # The branch cut lies in the gap, so that rounding cannot move a face across it.
        angle = (np.arctan2(x[:, 1:], x[:, :1]) + 0.5) % (2 * np.pi) - 0.5
        return np.asarray(radius_of(x) ** exponent * np.sin(exponent * angle))

    return solution


def row_of(
    shape: dde.geometry.Polygon, degrees: float, seconds: float, net: dde.nn.FNN | None = None
) -> str:
    solution = singular_solution(degrees)
    data = dde.data.PDE(shape, lambda x, u: laplacian(u, x), dde.DirichletBC(shape, solution))
    model = dde.Model(data, net) if net else dde.Model(data, outputs=1)
    model.solve(time_limit=seconds, verbose=0)
    assert model.report is not None
    x = shape.random_points(10_000)
    error = np.sqrt(np.mean((model.predict(x) - solution(x)) ** 2)) / solution(x).std()
    return f"{seconds} | {error:.1e} | {model.report.error:.1e} | {model.report.converged}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench corners", description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    seed = parser.parse_args().seed
    dde.config.set_strategy(devices="cpu", threads=1)
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(seed)
    warnings.filterwarnings("ignore", "solve has not converged")
    print("| case | time limit | error | estimate | converged |\n|---|---|---|---|---|")
    print(f"| an L | {row_of(dde.geometry.Polygon(L_SHAPE), 270, 60)} |", flush=True)
    notch = dde.geometry.Polygon(NOTCH)
    for name, corners in (("without", []), ("with", notch.reentrant_corners())):
        dde.config.set_random_seed(seed)
        net = dde.nn.FNN([2, 20, 20, 20, 1], "tanh", corners=corners)
        print(f"| a notch, {name} the inputs | {row_of(notch, 300, 10, net)} |", flush=True)


if __name__ == "__main__":
    main()
