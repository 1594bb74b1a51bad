"""The runtime that all models of this process share, and collectives on Python objects."""

import os
import pickle
import random
import sys
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

from . import _core

T = TypeVar("T")

_runtime: _core.Runtime | None = None


def start(
    strategy: str = "auto",
    backend: str = "auto",
    devices: str = "",
    threads: int = 0,
    timeout: float = 0,
    tf32: bool = False,
    alone: bool = False,
) -> _core.Runtime:
    global _runtime
    is_open = strategy == "auto" and not (
        devices or os.environ.get("PINN_STRATEGY") or os.environ.get("PINN_DEVICES")
    )
    if is_open and not _core.under_mpi() and (gpus := _core.gpu_count()) > 1:
        # A thread for each device would queue on Python's global lock.
        strategy = "one-device"
        print(
            f"pinn: using 1 of {gpus} GPUs; for all, start with mpirun -n {gpus}", file=sys.stderr
        )
    if threads == 0 and _runtime is None and torch.get_num_threads() != _torch_threads:
        threads = torch.get_num_threads()
    _runtime = _core.Runtime(strategy, backend, devices, threads, timeout, tf32, alone)
    return _runtime


def runtime() -> _core.Runtime:
    return _runtime or start()


def gpu() -> torch.device | None:
    """Returns this rank's first device if that is a GPU, and otherwise None."""
    first = runtime().devices[0] if _core.gpu_count() else "cpu"
    return torch.device(first) if first.startswith("cuda") else None


def rank() -> int:
    return _runtime.rank if _runtime else 0


def size() -> int:
    return _runtime.ranks if _runtime else 1


def from_rank_0(value: T) -> T:
    """Returns rank 0's `value` on every rank. Collective."""
    if size() == 1:
        return value
    shared: T = pickle.loads(runtime().broadcast(pickle.dumps(value) if rank() == 0 else b""))
    return shared


def gather(work: Callable[[], T]) -> list[T]:
    """Returns the result of `work` from each rank. Collective: it raises on all ranks or none."""
    if size() == 1:
        return [work()]
    try:
        mine = pickle.dumps((None, work()))
    except Exception as error:
        runtime().gather(pickle.dumps((f"rank {rank()}: {type(error).__name__}: {error}", None)))
        raise
    outcomes = [pickle.loads(one) for one in runtime().gather(mine)]
    for failure, _ in outcomes:
        if failure:
            raise RuntimeError(failure)
    return [result for _, result in outcomes]


def barrier() -> None:
    gather(lambda: None)


def join() -> None:
    """Under MPI, starts the runtime, and gives every rank rank 0's global random generators."""
    if not _core.under_mpi():
        return
    start()
    states = from_rank_0((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()))
    random.setstate(states[0])
    np.random.set_state(states[1])
    torch.set_rng_state(torch.from_numpy(states[2]))


# Torch's thread count at import. If it differs later, the script has chosen a count of its own.
_torch_threads = torch.get_num_threads()
