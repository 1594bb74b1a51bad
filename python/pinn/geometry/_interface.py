"""Geometries that are written in Python: their interface, and their combinations."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._types import Array, Flags

_MOST_DRAWN = 10**7


class Geometry:
    """The base class for a geometry of your own.

    Define `inside`, `on_boundary`, `random_points` and `random_boundary_points`, and for a Neumann
    or Robin condition `boundary_normal`. Draw from NumPy's global generator, which pinn seeds so
    that all ranks get the same points.

    Args:
        dim: The number of coordinates of a point.
        bbox: The lowest and the highest corner of a bounding box.
        diam: The diameter of the geometry.
    """

    def __init__(self, dim: int, bbox: Sequence[ArrayLike], diam: float) -> None:
        self.dim = dim
        self.bbox = bbox
        self.diam = diam
        self.idstr = type(self).__name__

    def inside(self, x: ArrayLike) -> Flags:
        """Returns whether each point is in the geometry or on its boundary."""
        raise self._lacks("inside")

    def on_boundary(self, x: ArrayLike) -> Flags:
        """Returns whether each point is on the boundary."""
        raise self._lacks("on_boundary")

    def boundary_normal(self, x: ArrayLike) -> Array:
        """Returns the outward unit normal at each point, or zero off the boundary."""
        raise self._lacks("boundary_normal")

    def periodic_point(self, x: ArrayLike, component: int = 0) -> Array:
        """Moves the points at either end of the axis `component` to the other end."""
        images = np.array(x)
        lower, upper = (np.ravel(corner)[component] for corner in self.bbox)
        ends = at_ends(images[..., component], lower, upper)
        images[..., component] = np.select(ends, [upper, lower], images[..., component])
        return images

    def random_points(self, n: int, random: str = "pseudo") -> Array:
        """Draws `n` interior points by "pseudo", "LHS", "Halton", "Hammersley" or "Sobol"."""
        raise self._lacks("random_points")

    def random_boundary_points(self, n: int, random: str = "pseudo") -> Array:
        """Draws `n` points on the boundary, uniformly by length or area."""
        raise self._lacks("random_boundary_points")

    def uniform_points(self, n: int, boundary: bool = True) -> Array:
        """Returns a grid of about `n` points, or random points if the geometry has no grid."""
        return self.random_points(n)

    def uniform_boundary_points(self, n: int) -> Array:
        """Returns about `n` evenly spaced boundary points, or by default `n` random ones."""
        return self.random_boundary_points(n)

    def union(self, other: "Geometry") -> "Geometry":
        """Returns the union of two geometries, which is also written `self | other`."""
        return self._combined(other, "__or__")

    def difference(self, other: "Geometry") -> "Geometry":
        """Returns this geometry without `other`, which is also written `self - other`."""
        return self._combined(other, "__sub__")

    def intersection(self, other: "Geometry") -> "Geometry":
        """Returns the intersection of two geometries, which is also written `self & other`."""
        return self._combined(other, "__and__")

    __or__, __sub__, __and__ = union, difference, intersection

    def _combined(self, other: "Geometry", operator: str) -> "Geometry":
        return Combination(self, other, operator)

    def _lacks(self, method: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} must define {method}")

    def _is_native(self) -> bool:
        """Returns whether `_hull()` is exactly this geometry, with no method overridden."""
        return False

    def _hull(self) -> _core.Geometry:
        """Returns a geometry of the library that contains this one."""
        return _core.hypercube(*(np.ravel(corner).tolist() for corner in self.bbox))


CSGUnion, CSGDifference, CSGIntersection = (
    Geometry.union,
    Geometry.difference,
    Geometry.intersection,
)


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


def at_ends(places: Array, lower: float, upper: float) -> list[Flags]:
    reach = 1e-6 * (upper - lower)
    return [places - lower <= reach, upper - places <= reach]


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
