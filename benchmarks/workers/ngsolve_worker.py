"""NGSolve's elements of high order on the problems of accuracy.py and elements.py.

It prints the seconds, the error, the cells along a side and the order of ever finer elements, on
all of the cores that it is given. A time includes the mesh.
"""

import contextlib
import itertools
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ngsolve as ng
import numpy as np
from ngsolve.meshes import MakeStructured2DMesh
from ngsolve.solvers import Newton

from .accuracy_worker import REYNOLDS, VISCOSITY, Array, K, bumps, error_of, truth_of, waves

#: Returns the mesh and the solution on it, for a number of cells along each side and an order.
Solver = Callable[[int, int], tuple[Any, Any]]


class Run(NamedTuple):
    seconds: float
    error: float
    cells: int
    order: int


def linear(shift: float, solution: Callable[[Any, Any, Any], Any]) -> Solver:
    """Solves Δu + shift · u = f on the unit square, with the f and the values of `solution`."""

    def solve(cells: int, order: int) -> tuple[Any, Any]:
        mesh = MakeStructured2DMesh(nx=cells, ny=cells)
        space = ng.H1(mesh, order=order, dirichlet=".*")
        truth, (u, v), found = solution(ng, ng.x, ng.y), space.TnT(), ng.GridFunction(space)
        source = sum(truth.Diff(axis).Diff(axis) for axis in (ng.x, ng.y)) + shift * truth
        form = (shift * u * v - ng.grad(u) * ng.grad(v)) * ng.dx
        matrix = ng.BilinearForm(form, symmetric=True).Assemble().mat
        force = ng.LinearForm(source.Compile() * v * ng.dx(bonus_intorder=order)).Assemble()
        found.Set(truth, ng.BND)
        inverse = matrix.Inverse(space.FreeDofs(), "sparsecholesky")
        found.vec.data += inverse * (force.vec - matrix * found.vec)
        return mesh, found

    return solve


def kovasznay(cells: int, order: int) -> tuple[Any, Any]:
    """Takes Taylor and Hood's elements, and Newton's method from rest."""
    mesh = MakeStructured2DMesh(
        nx=cells, ny=cells, mapping=lambda x, y: (1.5 * x - 0.5, 2 * y - 0.5)
    )
    space = ng.VectorH1(mesh, order=order, dirichlet=".*") * ng.H1(mesh, order=order - 1)
    (u, p), (v, q) = space.TnT()
    momentum = ng.InnerProduct(ng.grad(u), ng.grad(v)) / REYNOLDS + ng.grad(u) * u * v
    # The last term fixes the pressure's level.
    form = momentum - ng.div(v) * p - ng.div(u) * q - 1e-13 * p * q
    decay = REYNOLDS / 2 - math.hypot(REYNOLDS / 2, 2 * math.pi)
    wake, phase = ng.exp(decay * ng.x), 2 * math.pi * ng.y
    found = ng.GridFunction(space)
    velocity = ng.CF((1 - wake * ng.cos(phase), decay / (2 * math.pi) * wake * ng.sin(phase)))
    found.components[0].Set(velocity, ng.BND)
    equations = ng.BilinearForm(form.Compile() * ng.dx, condense=True)
    Newton(equations, found, maxit=12, maxerr=1e-7, inverse="umfpack", printing=False)
    return mesh, found.components[0]


def burgers(cells: int, order: int) -> tuple[Any, Any]:
    """Takes elements in space and time, graded to the shock, and lowers the viscosity in steps."""
    mesh = MakeStructured2DMesh(
        nx=2 * cells,
        ny=cells,
        mapping=lambda x, t: (math.sinh(10 * x - 5) / math.sinh(5), 0.99 * t),
    )
    space = ng.H1(mesh, order=order, dirichlet="left|right|bottom")
    (u, v), found, viscosity = space.TnT(), ng.GridFunction(space), ng.Parameter(0)
    (slope, rate), along = ng.grad(u), ng.grad(v)[0]
    equations = ng.BilinearForm(
        ((rate + u * slope) * v + viscosity * slope * along).Compile() * ng.dx, condense=True
    )
    found.Set(-ng.sin(math.pi * ng.x))
    for factor, tolerance in ((16, 1), (4, 1), (1, 1e-7)):
        viscosity.Set(factor * VISCOSITY)
        Newton(equations, found, maxit=12, maxerr=tolerance, inverse="umfpack", printing=False)
    return mesh, found


SOLVERS: dict[str, Solver] = {
    "helmholtz": linear(K**2, waves),
    "poisson": linear(0, bumps),
    "kovasznay": kovasznay,
    "burgers": burgers,
}
#: The most cells times the order that each problem is tried with.
FINEST = {"helmholtz": 100, "poisson": 170, "kovasznay": 50, "burgers": 150}


def runs_of(name: str) -> Iterator[Run]:
    points, truth = truth_of(name)
    for cells, order in itertools.product((1, 2, 3, 4, 6, 8, 12, 16), range(4, 17, 2)):
        if cells * order > FINEST[name]:
            continue
        start = time.perf_counter()
        # Newton's method warns on meshes that are too coarse.
        with contextlib.redirect_stdout(sys.stderr):
            mesh, found = SOLVERS[name](cells, order)
        seconds = time.perf_counter() - start
        values: Array = found(mesh(*points.T))
        if np.isfinite(values).all():
            yield Run(seconds, error_of(values, truth), cells, order)


if __name__ == "__main__":
    ng.SetNumThreads(len(os.sched_getaffinity(0)))
    with ng.TaskManager():
        for run in sorted(runs_of(sys.argv[1])):
            print(*run)
