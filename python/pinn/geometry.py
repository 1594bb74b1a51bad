"""Shapes and their samplers. Points are arrays with one row for each point."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

__all__ = ["Hypercube", "Interval", "Rectangle"]

_Points = NDArray[np.floating]


def _seed_or_random(seed: int | None) -> int:
    return int(np.random.randint(2**31)) if seed is None else seed


class _Shape:
    def __init__(self, core: _core.Geometry) -> None:
        self._core = core

    @property
    def dim(self) -> int:
        """The number of coordinates of a point."""
        return self._core.dim

    def inside(self, x: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is in the shape or on its boundary, to the precision of `x`."""
        return self._core.inside(*self._points_and_epsilon(x))

    def on_boundary(self, x: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is on the boundary, to the precision of `x`."""
        return self._core.on_boundary(*self._points_and_epsilon(x))

    def random_points(self, n: int, random: str = "pseudo", *, seed: int | None = None) -> _Points:
        """Draws interior points from "pseudo", "LHS", "Halton", "Hammersley", "Sobol" or "uniform".

        The last is a grid, which may have a few more than `n`. Without a seed, one is taken from
        NumPy's global generator.
        """
        return self._core.sample_interior(n, random, _seed_or_random(seed))

    def random_boundary_points(
        self, n: int, random: str = "pseudo", *, seed: int | None = None
    ) -> _Points:
        """As `random_points`, on the boundary and uniform by its measure."""
        return self._core.sample_boundary(n, random, _seed_or_random(seed))

    def _points_and_epsilon(self, x: ArrayLike) -> tuple[NDArray[np.float64], float]:
        points = np.asarray(x)
        if points.shape[1:] != (self.dim,):
            raise ValueError(f"the points must have shape (N, {self.dim}), not {points.shape}")
        precision = points.dtype if points.dtype.kind == "f" else np.dtype(np.float64)
        return points.astype(np.float64), float(np.finfo(precision).eps)


class Hypercube(_Shape):
    """A box with sides along the axes, from the corner `xmin` to the corner `xmax`."""

    def __init__(self, xmin: Sequence[float], xmax: Sequence[float]) -> None:
        super().__init__(_core.hypercube(xmin, xmax))


class Rectangle(_Shape):
    """A box in two dimensions."""

    def __init__(self, xmin: Sequence[float], xmax: Sequence[float]) -> None:
        super().__init__(_core.rectangle(xmin, xmax))


class Interval(_Shape):
    """The numbers from `l` to `r`."""

    def __init__(self, l: float, r: float) -> None:  # noqa: E741
        super().__init__(_core.hypercube([l], [r]))
