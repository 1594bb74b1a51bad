"""Settings for the whole process: precision, seed, and how the work is spread.

`rank` and `world_size` are this process's number, and the number of processes under `mpirun`.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import torch

from . import _ranks
from ._errors import Unsupported

__all__ = [
    "default_float",
    "disable_xla_jit",
    "real",
    "set_default_autodiff",
    "set_default_float",
    "set_hvd",
    "set_parallel_scaling",
    "set_random_seed",
    "set_strategy",
]

_float = "float32"
random_seed: int | None = None
parallel_scaling = "strong"
hvd = None


def default_float() -> str:
    """Returns the default precision, "float32" or "float64"."""
    return _float


class _Real:
    """`real(numpy)` and `real(torch)` return that package's type for the default precision."""

    def __call__(self, package: ModuleType) -> Any:
        return getattr(package, _float)

    def set_float32(self) -> None:
        set_default_float("float32")

    def set_float64(self) -> None:
        set_default_float("float64")


real = _Real()


def set_default_float(value: str) -> None:
    """Sets the precision, "float32" or "float64", of networks that are made afterwards."""
    global _float
    if value not in ("float32", "float64"):
        raise Unsupported(f'pinn computes in "float32" or "float64", not in {value!r}')
    _float = value
    torch.set_default_dtype(real(torch))


@contextmanager
def _computing_in(value: str) -> Iterator[None]:
    """Makes `value` the default precision within this context."""
    outer, torchs = _float, torch.get_default_dtype()
    set_default_float(value)
    try:
        yield
    finally:
        set_default_float(outer)
        torch.set_default_dtype(torchs)


def set_random_seed(seed: int) -> None:
    """Seeds the points, and the global generators of Python, NumPy and torch.

    Under `mpirun`, rank 0's seed fixes the weights and the points.
    """
    global random_seed
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    random_seed = int(seed)


def set_parallel_scaling(scaling_mode: str) -> None:
    """Sets whether `num_domain` counts the points of all devices together or of each device.

    The modes are "strong" (all together, the default) and "weak" (each).
    """
    global parallel_scaling
    if scaling_mode not in ("strong", "weak"):
        raise ValueError(f'the scaling is "strong" or "weak", not {scaling_mode!r}')
    parallel_scaling = scaling_mode


def set_strategy(
    strategy: str = "auto",
    *,
    devices: str = "",
    backend: str = "auto",
    threads: int = 0,
    timeout: float = 0,
    tf32: bool = False,
    alone: bool = False,
) -> None:
    """Chooses where the models that are compiled afterwards run. Every rank must call it.

    Args:
        strategy: "auto" (the ranks under `mpirun`, else one device), "one-device", "mirrored" (a
            thread for each device) or "multi-worker".
        devices: The devices to use, as "cpu", "cuda", a count, or a list such as "cuda:0,cuda:2".
        backend: The library that sums the gradients: "auto", "nccl" or "mpi".
        threads: The number of threads for each device. By default the cores are shared out.
        timeout: Seconds to wait for another rank before the job is ended; 600 by default.
        tf32: Allows coarser float32 products on a GPU.
        alone: Whether each rank trains models of its own, as in a sweep. It is then rank 0 of 1.
    """
    _ranks.start(strategy, backend, devices, threads, timeout, tf32, alone)


def set_hvd() -> None:
    """Does nothing: under `mpirun`, training is distributed without being asked."""


def disable_xla_jit() -> None:
    """Does nothing: there is no XLA."""


def set_default_autodiff(value: str) -> None:
    """Takes "reverse" or "forward", and does nothing: `compile` chooses an engine for each term."""
    if value not in ("reverse", "forward"):
        raise ValueError(f'autodiff is "reverse" or "forward", not {value!r}')


def __getattr__(name: str) -> int:
    if name == "rank":
        return _ranks.rank()
    if name == "world_size":
        return _ranks.size()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
