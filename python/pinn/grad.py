"""Derivatives with respect to the points, for residuals, conditions and operators.

`xs` is the points (N, dim) as the function got them. `ys` is the solution, or any expression of
it and of the points, with a row for each point.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from . import _core
from ._calls import scope

__all__ = ["clear", "hessian", "jacobian", "laplacian"]


def jacobian(ys: Tensor, xs: Tensor, i: int | None = None, j: int | None = None) -> Tensor:
    """Returns ∂y_i/∂x_j, of shape (N, 1).

    Without `j` it returns row `i` of the Jacobian, and without `i` column `j`.
    """
    if i is None and ys.dim() == 2 and ys.shape[1] > 1:
        if j is None:
            raise ValueError(f"the jacobian of {ys.shape[1]} components needs i or j")
        return torch.cat([_core.jacobian(ys, xs, k, j) for k in range(ys.shape[1])], 1)
    return _core.gradient(ys, xs, i or 0) if j is None else _core.jacobian(ys, xs, i or 0, j)


def hessian(ys: Tensor, xs: Tensor, component: int | None = 0, i: int = 0, j: int = 0) -> Tensor:
    """Returns ∂²y_component/∂x_i∂x_j, of shape (N, 1).

    A sum of such entries runs as fast as `laplacian`.
    """
    return _core.hessian(ys, xs, component or 0, i, j)


def laplacian(ys: Tensor, xs: Tensor, component: int = 0, axes: Sequence[int] = ()) -> Tensor:
    """Returns Σ ∂²y_component/∂x_a² over `axes`, by default all but time and parameters."""
    return _core.laplacian(ys, xs, component, axes or scope.space_axes)


def clear() -> None:
    """Does nothing: no derivative is kept past the call that took it."""
