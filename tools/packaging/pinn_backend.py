"""What pip calls: scikit-build-core, with the choice of torch and MPI, and auditwheel after it.

A wheel works only with the release of torch that it was built against, so it asks for that one. It
takes MPICH from that project's wheel, and carries HDF5. In a conda environment, or with
PINN_LIBRARIES=system, it links the MPI and HDF5 that are installed, and carries neither.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "dynamic_metadata",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, list[str] | str]

ANY_TORCH = "torch>=2.10"
#: These come with the wheels of torch and of MPICH, and a process must hold one of each.
NOT_CARRIED = ["libtorch*", "libc10*", "libgomp*", "libcudart*", "libnccl*", "libmpi.so*"]


def is_self_contained() -> bool:
    in_conda = Path(sys.base_prefix, "conda-meta").is_dir()
    choice = os.environ.get("PINN_LIBRARIES", "system" if in_conda else "wheels")
    if choice not in ("system", "wheels"):
        sys.exit(f"PINN_LIBRARIES is {choice!r}; choose wheels or system")
    return choice == "wheels"


def torch_release() -> str | None:
    """Such as "2.16". As FindLibTorch.cmake does, it looks past pip's isolation with -E."""
    code = "import importlib.metadata as m; print(m.version('torch'))"
    for flags in ([], ["-E"]):
        found = subprocess.run([sys.executable, *flags, "-c", code], capture_output=True, text=True)
        if found.returncode == 0:
            return ".".join(found.stdout.split(".")[:2])
    return None


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, Any]:
    release = torch_release()
    torch = f"torch=={release}.*" if release else ANY_TORCH
    mpi = ["mpich>=4.1"] if is_self_contained() else []
    return {"dependencies": [*settings["always"], torch, *mpi]}


def get_requires_for_build_editable(config_settings: Settings | None = None) -> list[str]:
    return build.get_requires_for_build_editable(config_settings)


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    torch = [] if torch_release() else [ANY_TORCH]
    # What is linked with the oldest MPICH runs with the later ones.
    tools = ["mpich==4.1.*", "auditwheel>=6.2", "patchelf"] if is_self_contained() else []
    return [*build.get_requires_for_build_wheel(config_settings), *torch, *tools]


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not is_self_contained():
        return build.build_wheel(wheel_directory, config_settings, metadata_directory)
    with tempfile.TemporaryDirectory() as scratch:
        bare = build.build_wheel(scratch, {**mpi_of_wheel(), **(config_settings or {})})
        exclusions = [f"--exclude={pattern}" for pattern in NOT_CARRIED]
        repair = [sys.executable, "-m", "auditwheel", "repair", *exclusions, "-w", "whole", bare]
        subprocess.run(repair, cwd=scratch, check=True)
        (whole,) = Path(scratch, "whole").iterdir()
        Path(wheel_directory, whole.name).write_bytes(whole.read_bytes())
    return whole.name


def mpi_of_wheel() -> Settings:
    """Tells CMake where the files of MPICH's wheel are."""
    try:
        files = {file.name: Path(file.locate()).resolve() for file in metadata.files("mpich") or ()}
    except metadata.PackageNotFoundError:
        sys.exit("pip install mpich auditwheel patchelf, or set PINN_LIBRARIES=system")
    return {
        "cmake.define.MPI_C_HEADER_DIR": str(files["mpi.h"].parent),
        "cmake.define.MPI_C_LIB_NAMES": "mpi",
        "cmake.define.MPI_mpi_LIBRARY": str(files["libmpi.so.12"]),
        "cmake.define.MPI_SKIP_COMPILER_WRAPPER": "ON",
        "cmake.define.PINN_MPI_FROM_WHEEL": "ON",
    }
