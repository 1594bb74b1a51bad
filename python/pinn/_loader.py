"""Loads the extension module, after checking that it was built for the installed torch."""

import ctypes
import importlib
from importlib import metadata
from pathlib import Path

import torch

_REMEDY = (
    "Install that torch, or build pinn against this one: "
    "pip install --force-reinstall --no-deps --no-cache-dir, from pinn's source."
)


def load() -> None:
    built_for = (Path(__file__).parent / "torch-version.txt").read_text().strip()
    mismatch = f"pinn was built with torch {built_for}, but this is torch {torch.__version__}."
    if torch.__version__.split(".")[:2] != built_for.split("."):
        raise ImportError(f"{mismatch} {_REMEDY}")
    try:
        _load_mpi_of_wheel()
        importlib.import_module("._core", __package__)
    except ImportError as error:
        raise ImportError(
            f"pinn cannot load its extension module: {error}. It needs the MPI and HDF5 libraries "
            f"and the very build of torch {built_for} that it was built with. {_REMEDY}"
        ) from error


def _load_mpi_of_wheel() -> None:
    """Preloads the MPI library of a wheel, which pip puts where the linker does not look."""
    note = Path(__file__).parent / "mpi-wheel.txt"
    for file in (note.exists() and metadata.files(note.read_text().strip())) or ():
        if file.name == "libmpi.so.12":
            ctypes.CDLL(str(file.locate()))


load()
