"""Steady plane flows by Taylor and Hood's finite elements, as references for the networks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import skfem
from skfem.helpers import ddot, div, dot, grad, mul

from .case import Array

_NEWTON_STEPS = 7


def graded(cells: int, *ends: float) -> Array:
    """Returns nodes that cut each interval between `ends` into `cells`, finest at its ends."""
    shares = (1 - np.cos(np.linspace(0, np.pi, cells + 1))) / 2
    return np.unique([a + (b - a) * shares for a, b in zip(ends, ends[1:], strict=False)])


def flow_on(
    mesh: Any, viscosity: float, drive: Callable[[Array], Array], outlet: float | None = None
) -> Callable[[Array], Array]:
    """Returns the function (u, v, p) of points (N, 2), for a fluid of density 1.

    On the boundary v is zero and u is `drive` of the points (2, N). Only where x is `outlet`, u is
    free and p is zero. Without an outlet, p is zero at the origin.
    """
    velocities = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), intorder=5)
    pressures = velocities.with_element(skfem.ElementTriP1())
    viscous = skfem.BilinearForm(lambda u, v, _: viscosity * ddot(grad(u), grad(v)))
    continuity = skfem.BilinearForm(lambda u, q, _: -div(u) * q).assemble(velocities, pressures)
    inertia = skfem.LinearForm(lambda v, at: dot(mul(grad(at.u), at.u), v))
    change = skfem.BilinearForm(lambda u, v, at: dot(mul(grad(u), at.u) + mul(grad(at.u), u), v))

    along, across = (velocities.get_dofs().all(name) for name in ("u^1", "u^2"))
    along = along[velocities.doflocs[0, along] != outlet]
    at_zero = ~pressures.doflocs.any(0) if outlet is None else pressures.doflocs[0] == outlet
    fixed = np.concatenate([along, across, velocities.N + np.flatnonzero(at_zero)])
    state, friction = np.zeros(velocities.N + pressures.N), viscous.assemble(velocities)
    for _ in range(_NEWTON_STEPS):
        u = velocities.interpolate(state[: velocities.N])
        momentum = friction + change.assemble(velocities, u=u)
        matrix = skfem.bmat([[momentum, continuity.T], [continuity, None]], "csr")
        load = np.append(inertia.assemble(velocities, u=u), pressures.zeros())
        state[along] = drive(velocities.doflocs[:, along])
        state = skfem.solve(*skfem.condense(matrix, load, x=state, D=fixed))

    fields = [*velocities.split(state[: velocities.N]), (state[velocities.N :], pressures)]

    def at(points: Array) -> Array:
        return np.column_stack([basis.probes(points.T) @ values for values, basis in fields])

    return lambda points: np.vstack([at(some) for some in np.array_split(points, 50)])


def step_flow(cells: int) -> Callable[[Array], Array]:
    """The flow of `ns_cg+outlet`, with `cells` elements across the inlet."""
    mesh = skfem.MeshTri.init_tensor(graded(cells, 0, 2, 4), graded(cells, 0, 1, 2))
    mesh = mesh.remove_elements(mesh.elements_satisfying(lambda x: (x[0] < 2) & (x[1] > 1)))
    return flow_on(mesh, 0.01, lambda x: (x[0] == 0) * 4 * x[1] * (1 - x[1]), outlet=4)


def cavity_flow(cells: int) -> Callable[[Array], Array]:
    """The flow of `ns_c`, with `cells` elements along a side."""
    mesh = skfem.MeshTri.init_tensor(graded(cells, 0, 1), graded(cells, 0, 1))
    return flow_on(mesh, 0.01, lambda x: (x[1] == 1) * 4 * x[0] * (1 - x[0]))
