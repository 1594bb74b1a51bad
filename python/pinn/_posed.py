"""The plain attributes of a problem, from which `_problem` makes the library's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._types import Array, ArrayFunction
from .geometry import Geometry


@dataclass(frozen=True)
class Interfaces:
    """Options for the loss terms that couple the networks of non-overlapping subdomains.

    The terms come last in the loss, and are the jumps in the value, the flux and the residual
    across the faces between subdomains.

    Args:
        num_points: The number of points drawn on each face. Only those in the geometry are kept.
        flux: The conserved flux, as a function of `(x, y, normal)`. If the PDE takes auxiliary
            values, those of that side are a fourth argument. By default the flux is the derivative
            of each output along the normal.
        residual: Whether the jump in the PDE's residual counts too.
    """

    num_points: int = 32
    flux: Callable[..., Any] | None = None
    residual: bool = True


class Posed:
    """The base of `data.PDE`, which sets these attributes from its arguments."""

    geom: Geometry
    pde: Callable[..., Any] | None
    bcs: list[Any]
    soln: ArrayFunction | None
    auxiliary_var_fn: ArrayFunction | None
    num_domain: int
    num_boundary: int
    num_initial = 0
    num_test: int | None
    batch_size: int | None
    train_distribution: str
    sharding: str
    shard_conditions: bool
    interfaces: Interfaces
    exclusions: Array | None
    names: list[str]
    axis_names: list[str]
    output_names: list[str]
    _first_anchors: Array | None
    _chooses_counts: bool
