"""Time marching."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import grad
from ._problem import Problem
from ._types import Array, Flags
from .data import PDE
from .geometry import GeometryXTime, Partition, TimeDomain
from .icbc import IC, IntegralBC, PointSetOperatorBC
from .model import Model
from .nn import FNN, Decomposed, Normalization


def march(
    data: PDE, net: FNN, train: Callable[[Model, int], Any], windows: int = 4, derivatives: int = 0
) -> Decomposed:
    """Solves a problem in equal windows of time, one after another. Every rank must call it.

    Each window has a model with the problem's full point counts, and starts from the weights of the
    window before. From the second window on, the initial conditions are replaced by one that
    matches the solution of the window before. Observations, anchors and integrals go to the window
    that they lie in.

    Args:
        data: The problem, on a `GeometryXTime` or a `TimeDomain`.
        net: The network that the first window starts from, which must suit `nn.Decomposed`. It is
            copied and not changed.
        train: A function of each window's model and number, which must compile and train the model.
        windows: The number of windows.
        derivatives: The number of time derivatives that are also matched between windows, which
            should be the equation's order in time minus one.

    Returns:
        A network with a subdomain for each window.
    """
    if not isinstance(data.geom, GeometryXTime | TimeDomain) or not 0 <= derivatives <= 3:
        raise ValueError("march needs a GeometryXTime or a TimeDomain, and 0 to 3 derivatives")
    axis = data.geom._hull().time_axis or 0
    counts = [windows if other == axis else 1 for other in range(data.geom.dim)]
    whole = Decomposed(net, Partition.grid(data.geom, counts))

    def state(x: Tensor, u: Tensor, *_: Any) -> Tensor:
        columns = list(u.tensor_split(u.shape[1], 1))
        for i in range(derivatives * u.shape[1]):
            columns.append(grad.jacobian(columns[i], x, 0, axis))
        return torch.cat(columns, 1)

    before: Model | None = None
    weights: list[Tensor] = []
    for number, (lower, upper) in enumerate(whole.partition.boxes):
        window = _Window(data, axis, TimeDomain(lower[axis], upper[axis]))
        own = copy.deepcopy(net if before is None else before.net)
        assert isinstance(own, FNN)
        own._normalization = Normalization((lower + upper) / 2, ((upper - lower) / 2) ** 2)
        before = Model(window.problem(before, state), own)
        train(before, number)
        weights += [tensor.data.flatten() for tensor in own._in_library_order() or ()]
    whole.weights.data = torch.cat(weights)
    return whole


class _Window:
    def __init__(self, data: PDE, axis: int, time: TimeDomain) -> None:
        self._data, self._axis, self._time = data, axis, time
        whole = data.geom
        self._geometry = (
            GeometryXTime(whole.geometry, time) if isinstance(whole, GeometryXTime) else time
        )

    def problem(self, before: Model | None, state: Callable[..., Tensor]) -> PDE:
        data = self._data
        conditions = [self._part_of(condition, before is None) for condition in data.bcs]
        if before is not None:
            count = data.num_initial or max(data.num_domain // 10, 32)
            x = self._geometry.random_initial_points(count, "Hammersley")
            continuing = PointSetOperatorBC(x, before.predict(x, state), state)
            gaps = (i for i, old in enumerate(data.bcs) if self._is_initial(old))
            conditions.insert(next(gaps, len(conditions)), continuing)
        window = copy.copy(data)
        window.geom, window.bcs = self._geometry, [one for one in conditions if one is not None]
        if data.anchors is not None:
            window.anchors = window._first_anchors = data.anchors[self._has(data.anchors)]
        window._points, window._edits = Problem(window).points(), 0
        return window

    def _has(self, points: Array) -> Flags:
        times = points[:, self._axis]
        return np.asarray((self._time.t0 <= times) & (times <= self._time.t1))

    def _is_initial(self, condition: Any) -> bool:
        """Returns whether `condition` is an `IC`, or picks only points at the initial time."""
        if isinstance(condition, IC):
            return True
        if isinstance(condition, PointSetOperatorBC | IntegralBC):
            return False
        start, end = (corner[self._axis] for corner in self._data.geom._hull().bounds)
        last = self._points_of(condition)[:, self._axis].max()
        return bool(last - start <= 1e-6 * (end - start))

    def _points_of(self, condition: Any) -> Array:
        return self._data._of_conditions()[self._data.bcs.index(condition)]

    def _part_of(self, condition: Any, is_first: bool) -> Any:
        part = copy.copy(condition)
        if isinstance(condition, PointSetOperatorBC):
            kept = self._has(condition.points)
            part.points, part.values = condition.points[kept], condition.values[kept]
            return part if kept.any() else None
        if isinstance(condition, IntegralBC):
            kept = self._has(self._points_of(condition))
            if kept.any() and not kept.all():
                raise ValueError(
                    "an integral spans several windows of time, so it cannot be marched"
                )
            return condition if kept.any() else None
        if self._is_initial(condition):
            return condition if is_first else None
        if getattr(condition, "num_points", 0) and isinstance(condition.geom, GeometryXTime):
            part.geom = GeometryXTime(condition.geom.geometry, self._time)
            return part
        return condition
