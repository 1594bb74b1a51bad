"""With this folder on PYTHONPATH, Python's torch and pinn find the simulated GPUs."""

import ctypes
import os
import sys
from importlib.util import spec_from_file_location
from pathlib import Path

BUILT = Path(os.environ["PINN_BUILD"], "tests/simulated")


class SimulatedCore:
    @staticmethod
    def find_spec(name, *_):
        return spec_from_file_location(name, BUILT / "_core.so") if name == "pinn._core" else None


ctypes.CDLL(BUILT / "libsimulated_device.so")
sys.meta_path.insert(0, SimulatedCore)

import torch  # noqa: E402  It asks once whether there is a CUDA.

torch.cuda._lazy_init = lambda: None
