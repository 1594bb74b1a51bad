"""A benchmark problem, and the helpers that the problems share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

import pinn as dde
from pinn.geometry import Geometry, GeometryXTime, TimeDomain

Array = NDArray[Any]
Matrix = TypeVar("Matrix", Array, Tensor)

DAY = 86400.0
YEAR = 365.25 * DAY
ATMOSPHERE = 101325.0

d = dde.grad.jacobian
laplacian = dde.grad.laplacian


@dataclass(frozen=True)
class Case:
    """A problem as a user states it, with no network, point counts or loss weights.

    Attributes:
        geometry: Its axes are space, then time, then parameters.
        residual: The equations, as a function of the points and the outputs.
        conditions: The boundary and initial conditions, and any observations.
        solution: The closed form, from points (N, dim) to values (N, outputs). It is None if the
            problem is ill-posed.
        outputs: The number of unknown fields.
        variables: The unknown coefficients to train.
        true_values: The value of each variable at which `solution` holds.
    """

    geometry: Geometry
    residual: Callable[[Tensor, Tensor], Any]
    conditions: Sequence[Any]
    solution: Callable[[Array], Array] | None
    outputs: int = 1
    variables: tuple[dde.Variable, ...] = ()
    true_values: tuple[float, ...] = ()

    def data(self) -> dde.data.PDE:
        """Returns a `TimePDE` if the geometry has a time axis, and otherwise a `PDE`."""
        has_time = self.geometry._hull().time_axis is not None
        kind = dde.data.TimePDE if has_time else dde.data.PDE
        return kind(self.geometry, self.residual, self.conditions)


def by_name(*problems: Callable[[], Case]) -> dict[str, Callable[[], Case]]:
    """Maps the name of each function to the function."""
    return {problem.__name__: problem for problem in problems}


def columns(matrix: Matrix) -> list[Matrix]:
    """Splits points or outputs into columns of shape (N, 1)."""
    return [matrix[:, i : i + 1] for i in range(matrix.shape[1])]


def radius_of(x: Array) -> Array:
    """Returns the distance from the origin in the plane of the first two axes."""
    return np.hypot(x[:, :1], x[:, 1:2])


def d2(u: Tensor, x: Tensor, axis: int = 0) -> Tensor:
    """Returns the second derivative of one column along `axis`."""
    return dde.grad.hessian(u, x, 0, axis, axis)


def divergence(coefficient: Tensor, u: Tensor, x: Tensor) -> Tensor:
    """Returns ∇·(coefficient ∇u) over the first two axes."""
    return d(coefficient * d(u, x, 0, 0), x, 0, 0) + d(coefficient * d(u, x, 0, 1), x, 0, 1)


def navier_stokes(x: Tensor, flow: Tensor, density: float, viscosity: float) -> list[Tensor]:
    """Returns the two momentum balances and the continuity of a steady plane flow (u, v, p)."""
    u, v, _ = columns(flow)
    momentum = [
        density * (u * d(flow, x, i, 0) + v * d(flow, x, i, 1))
        + d(flow, x, 2, i)
        - viscosity * laplacian(flow, x, i)
        for i in (0, 1)
    ]
    return [*momentum, d(flow, x, 0, 0) + d(flow, x, 1, 1)]


def over_time(shape: Geometry, duration: float) -> GeometryXTime:
    """Adds a time axis that starts at zero."""
    return GeometryXTime(shape, TimeDomain(0, duration))


def starts_at_rest(geometry: GeometryXTime) -> dde.OperatorBC:
    """Returns the condition ∂u/∂t = 0 at t = 0."""
    time = geometry.dim - 1
    return dde.OperatorBC(geometry, lambda x, u, _: d(u, x, 0, time), lambda x, _: x[time] == 0)


def component_of(solution: Callable[[Array], Array], index: int) -> Callable[[Array], Array]:
    """Returns the function that gives one column of `solution`."""
    return lambda x: solution(x)[:, index : index + 1]


def bessel_i0(square: Array) -> Array:
    """Returns I₀(z), given z², which may be complex. A negative z² gives J₀(|z|).

    The power series has converged to rounding for |z| < 25, but J₀ cancels digits beyond |z| = 8.
    """
    total = 1 + 0 * square
    for k in range(50, 0, -1):
        total = 1 + total * square / (4 * k**2)
    return total


def bisect(function: Callable[[float], float], lower: float, upper: float) -> float:
    """Returns the root of a function that rises through zero between `lower` and `upper`."""
    while lower < (middle := (lower + upper) / 2) < upper:
        lower, upper = (middle, upper) if function(middle) < 0 else (lower, middle)
    return middle
