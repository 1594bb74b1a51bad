"""Union, difference and intersection, where an operand is written in Python."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Flags
from ._base import Geometry

_MOST_DRAWN = 10**7


class Combination(Geometry):
    """A union, difference or intersection that is sampled by rejection.

    Where both operands are sampled, they supply equally many candidates, whatever their sizes.
    """

    def __init__(self, a: Geometry, b: Geometry, operator: str) -> None:
        if a.dim != b.dim:
            raise ValueError(f"cannot combine geometries of {a.dim} and {b.dim} dimensions")
        self._a, self._b, self._operator = a, b, operator
        lower, upper = np.asarray(a.bbox[0]), np.asarray(a.bbox[1])
        if operator == "__or__":
            lower, upper = np.minimum(lower, b.bbox[0]), np.maximum(upper, b.bbox[1])
        super().__init__(a.dim, (lower, upper), float(np.linalg.norm(upper - lower)))

    def inside(self, x: ArrayLike) -> Flags:
        in_a, in_b = self._a.inside(x), self._b.inside(x)
        if self._operator == "__sub__":
            return in_a & (~in_b | self._b.on_boundary(x))
        return in_a | in_b if self._operator == "__or__" else in_a & in_b

    def on_boundary(self, x: ArrayLike) -> Flags:
        on_a, on_b = self._sides(x)
        return on_a | on_b

    def boundary_normal(self, x: ArrayLike) -> Array:
        points = np.atleast_2d(x)
        on_a, on_b = self._sides(points)
        normals = np.zeros_like(points)
        normals[on_b] = self._b.boundary_normal(points[on_b])
        normals[on_b] *= -1 if self._operator == "__sub__" else 1
        normals[on_a] = self._a.boundary_normal(points[on_a])
        return normals.reshape(np.shape(x))

    def random_points(self, n: int, random: str = "pseudo") -> Array:
        def draw(count: int) -> Array:
            points = self._a.random_points(count, random)
            if self._operator != "__or__":
                return np.asarray(points[self.inside(points)])
            others = self._b.random_points(count, random)
            return np.vstack([points, others[~self._a.inside(others)]])

        return _enough(n, draw)

    def random_boundary_points(self, n: int, random: str = "pseudo") -> Array:
        def draw(count: int) -> Array:
            points = np.vstack(
                [g.random_boundary_points(count, random) for g in (self._a, self._b)]
            )
            return np.asarray(points[self.on_boundary(points)])

        return _enough(n, draw)

    def _sides(self, x: ArrayLike) -> tuple[Flags, Flags]:
        """Returns, for each operand, which points are on the part of its boundary that is left."""
        in_a, in_b = self._a.inside(x), self._b.inside(x)
        return (
            self._a.on_boundary(x) & (in_b == (self._operator == "__and__")),
            self._b.on_boundary(x) & (in_a != (self._operator == "__or__")),
        )


def _enough(n: int, draw: Callable[[int], Array]) -> Array:
    """Returns `n` points, calling `draw` with larger counts until it gives enough.

    Each attempt starts afresh, because a fixed sequence would repeat its points if it were added
    to.
    """
    count = n
    while len(points := draw(count)) < n:
        count *= 4
        if count > _MOST_DRAWN:
            raise ValueError("the combination of the geometries is empty, or nearly")
    return points[np.random.permutation(len(points))[:n]]
