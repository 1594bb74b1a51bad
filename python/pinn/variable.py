"""Unknown coefficients."""

import inspect
import linecache
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _core, config
from ._calls import scope
from ._live import Live, plainly, resolved

__all__ = ["Variable"]


class Variable(Live):
    """A coefficient that is trained if it is among `compile`'s `external_trainable_variables`.

    A variable is a tensor, for use in residuals, conditions and transforms. The engines treat each
    entry as a separate scalar, so for an unknown field use an output of the network.

    Args:
        initial_value: A number or an array.
        dtype: The precision; by default that of `config.default_float`.
        name: The variable's name in files and messages; by default the name that the script assigns
            it to.
        bounds: The lower and upper limits, to which the value is clamped after each step.
    """

    label: str
    bounds: tuple[float, float]
    _initial: list[float]
    #: The library's variable for each entry, while a model that trains it is at work.
    _entries: list[_core.Variable] | None = None

    def __new__(
        cls,
        initial_value: Any,
        dtype: torch.dtype | None = None,
        *,
        name: str | None = None,
        bounds: tuple[float, float] = (-math.inf, math.inf),
    ) -> "Variable":
        value = torch.as_tensor(initial_value, dtype=dtype or config.real(torch)).detach()
        own = value.clone(memory_format=torch.contiguous_format)
        return adopt(own.requires_grad_(), name or _name_in_script(), bounds)

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def _in_model(self, points: Tensor) -> Tensor:
        if id(self) in scope.constants:
            return scope.constants[id(self)]
        if scope.used is not None:
            scope.used[id(self)] = self
        entries = self._entries
        if entries is None and scope.loading:
            entries = entries_of(self, self.label)
        own = own_value(self)
        if entries is None:
            return own.to(points.device, points.dtype)
        if own.dim() == 0:
            return entries[0]()
        return torch.stack([entry() for entry in entries]).view(own.shape)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Variable":
        return Variable(own_value(self), self.dtype, name=self.label, bounds=self.bounds)


def adopt(
    tensor: Tensor, name: str = "variable", bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Variable:
    """Makes a tensor a variable in place, so that functions which have captured it see that."""
    initial = tensor.detach().flatten().tolist()
    tensor.__class__ = Variable
    assert isinstance(tensor, Variable)
    tensor.label, tensor.bounds, tensor._initial = name, bounds, initial
    entries_of(tensor, name)  # which checks them
    return tensor


def promote(variable: Variable) -> None:
    """Converts `variable` to the default precision, in place."""
    with plainly():
        variable.data = variable.data.to(config.real(torch))


def own_value(variable: Variable) -> Tensor:
    """Returns a plain tensor that shares the variable's memory."""
    with plainly():
        return variable.detach()


def entries_of(variable: Variable, name: str) -> list[_core.Variable]:
    count = len(variable._initial)
    return [
        _core.Variable(name if count == 1 else f"{name}[{i}]", initial, *variable.bounds)
        for i, initial in enumerate(variable._initial)
    ]


def entries_of_all(variables: Iterable[Variable]) -> list[list[_core.Variable]]:
    """Returns each variable's entries. A repeated name gets the suffix "#2", "#3" and so on."""
    counts: Counter[str] = Counter()
    entries = []
    for variable in variables:
        counts[variable.label] += 1
        suffix = f"#{counts[variable.label]}" if counts[variable.label] > 1 else ""
        entries.append(entries_of(variable, variable.label + suffix))
    return entries


def take_values(variables: Collection[Variable], values: Mapping[str, float]) -> None:
    """Sets each entry of the variables whose name is in `values`."""
    for variable, entries in zip(variables, entries_of_all(variables), strict=True):
        set_entries(variable, entries, values)


def set_entries(
    variable: Variable, entries: Sequence[_core.Variable], values: Mapping[str, float]
) -> None:
    own = own_value(variable).view(-1)
    for i, entry in enumerate(entries):
        if entry.name in values:
            own[i] = values[entry.name]


def _name_in_script() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno) if frame else ""
    assigned = re.match(r"\s*([\w.]{1,24})\s*=", line)
    return assigned[1] if assigned else "variable"


def _with_arrays(name: str) -> Callable[[Variable, Any], Any]:
    """Returns the tensor operator `name`, extended to NumPy arrays such as a condition's points."""
    operator = getattr(Tensor, name)

    def apply(self: Variable, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            other = torch.tensor(other, dtype=self.dtype, device=self.device)
        return operator(resolved(self), other)

    return apply


for _name in ("add", "sub", "mul", "truediv", "pow"):
    setattr(Variable, f"__{_name}__", _with_arrays(f"__{_name}__"))
    setattr(Variable, f"__r{_name}__", _with_arrays(f"__r{_name}__"))
