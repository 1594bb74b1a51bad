"""Evaluates a module at NumPy points."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _ranks
from ._calls import as_array, as_tensor, per_point, scope
from ._problem import takes_auxiliary
from ._types import Array
from .data import PDE

_BLOCK = 8192


def predict(net: torch.nn.Module, x: Array, operator: Any = None, data: PDE | None = None) -> Any:
    """An array, or a list of them if the operator gives a list."""
    like = next(net.parameters())
    points = torch.tensor(np.ascontiguousarray(x), dtype=like.dtype, device=like.device)
    modes = [(module, module.training) for module in net.modules()]
    net.eval()
    try:
        # A transform may differentiate too.
        with torch.enable_grad():
            if operator is not None:
                return _to_numpy(_apply(operator, net, points.requires_grad_(), data))
            blocks = torch.split(points, _BLOCK)
            return np.concatenate([_to_numpy(net(block.requires_grad_())) for block in blocks])
    finally:
        for module, mode in modes:
            module.training = mode


def predict_split(net: torch.nn.Module, x: Array, operator: Any, data: PDE | None) -> Any:
    """Collective: each rank takes a share of rank 0's points, and all get the whole result."""
    mine = np.array_split(_ranks.from_rank_0(x), _ranks.size())[_ranks.rank()]
    parts = _ranks.gather(lambda: predict(net, mine, operator, data))
    if isinstance(parts[0], list):
        return [np.concatenate(entries) for entries in zip(*parts, strict=True)]
    return np.concatenate(parts)


def _apply(operator: Any, net: torch.nn.Module, x: Tensor, data: PDE | None) -> Any:
    arguments = [x, net(x)]
    if data and data.auxiliary_var_fn and takes_auxiliary(operator, data):
        known = per_point(data.auxiliary_var_fn(as_array(x)), len(x), "auxiliary_var_function")
        arguments.append(as_tensor(known, x))
    outer = scope.space_axes
    scope.space_axes = tuple(range(data.geom._hull().space_dim)) if data else ()
    try:
        return operator(*arguments)
    finally:
        scope.space_axes = outer


def _to_numpy(result: Any) -> Any:
    if isinstance(result, list | tuple):
        return [_to_numpy(entry) for entry in result]
    return result.detach().cpu().numpy()
