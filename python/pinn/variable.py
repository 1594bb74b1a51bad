"""Unknown coefficients."""

import inspect
import linecache
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _core, config
from ._calls import scope

__all__ = ["Variable"]

_plainly = torch._C.DisableTorchFunctionSubclass


class Variable(Tensor):
    """A coefficient that is trained if it is among `compile`'s `external_trainable_variables`.

    It is a tensor, for use in residuals, conditions and transforms. Each of its entries is a
    scalar to the engines, so for an unknown field use an output of the network.

    Args:
        initial_value: A number or an array.
        dtype: By default that of `config.default_float`.
        name: What files and messages call it; by default what the script assigns it to.
        bounds: After each step the value is put back within these.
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

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if scope.points is not None:
            args, kwargs = resolved(args), {key: resolved(value) for key, value in kwargs.items()}
        with _plainly():
            return func(*args, **kwargs)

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
    """Gives it the default precision."""
    with _plainly():
        variable.data = variable.data.to(config.real(torch))


def own_value(variable: Variable) -> Tensor:
    """A plain tensor on the same memory."""
    with _plainly():
        return variable.detach()


def entries_of(variable: Variable, name: str) -> list[_core.Variable]:
    count = len(variable._initial)
    return [
        _core.Variable(name if count == 1 else f"{name}[{i}]", initial, *variable.bounds)
        for i, initial in enumerate(variable._initial)
    ]


def take_values(variables: Iterable[Variable], values: Mapping[str, float]) -> None:
    """Each entry that `values` has by name, under the variable's own name."""
    for variable in variables:
        set_entries(variable, entries_of(variable, variable.label), values)


def set_entries(
    variable: Variable, entries: Sequence[_core.Variable], values: Mapping[str, float]
) -> None:
    own = own_value(variable).view(-1)
    for i, entry in enumerate(entries):
        if entry.name in values:
            own[i] = values[entry.name]


def resolved(argument: Any) -> Any:
    """Within a model's call, puts what the model has in the place of each variable."""
    if type(argument) in (list, tuple):
        return type(argument)(map(resolved, argument))
    if not isinstance(argument, Variable) or scope.points is None:
        return argument
    if id(argument) in scope.constants:
        return scope.constants[id(argument)]
    if scope.used is not None:
        scope.used[id(argument)] = argument
    entries = argument._entries
    if entries is None and scope.loading:
        entries = entries_of(argument, argument.label)
    own = own_value(argument)
    if entries is None:
        return own.to(scope.points.device, scope.points.dtype)
    if own.dim() == 0:
        return entries[0]()
    return torch.stack([entry() for entry in entries]).view(own.shape)


def _name_in_script() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno) if frame else ""
    assigned = re.match(r"\s*([\w.]{1,24})\s*=", line)
    return assigned[1] if assigned else "variable"


def _with_arrays(name: str) -> Callable[[Variable, Any], Any]:
    """An operator that takes NumPy arrays too, as a boundary value's points are one."""
    operator = getattr(Tensor, name)

    def apply(self: Variable, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            other = torch.tensor(other, dtype=self.dtype, device=self.device)
        return operator(resolved(self), other)

    return apply


for _name in ("add", "sub", "mul", "truediv", "pow"):
    setattr(Variable, f"__{_name}__", _with_arrays(f"__{_name}__"))
    setattr(Variable, f"__r{_name}__", _with_arrays(f"__r{_name}__"))
