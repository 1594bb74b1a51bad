"""Tests and times the GPU path on the GPUs of this machine. ./run gpu-check calls it."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["PINN_BUILD"])
SECONDS_FOR_EACH = 600

Check = tuple[str, Callable[[], bool]]


def passes(*command: str | Path, ranks: int = 1, **variables: str) -> bool:
    launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    limited = ["timeout", "--kill-after=10", str(SECONDS_FOR_EACH), *launcher, *command]
    environment = os.environ | {"PINN_DEVICES": "cuda", "PINN_TIMEOUT": "120"} | variables
    return subprocess.run(limited, env=environment, check=False).returncode == 0


def find_gpus() -> list[str]:
    """Their ids. Where there is none, it says why and exits."""
    info = subprocess.check_output([BUILD / "programs/pinn-info"], text=True)
    print(info, flush=True)
    gpus: list[str] = re.findall(r"^  (cuda:\d+) ", info, re.MULTILINE)
    if not gpus:
        sys.exit("gpu-check: pinn can use no GPU, so nothing was checked")
    return gpus


def engines_agree() -> bool:
    return passes(BUILD / "tests/pinn_tests", "--gtest_filter=Taylor.*:Recording.*")


def job_passes(replicas: int, ranks: int, **variables: str) -> bool:
    """The communicator suite, and training against a run on one CPU."""
    program = BUILD / "tests/ranks_tests"
    variables["PINN_TEST_REPLICAS"] = str(replicas)
    return passes(program, "--gtest_brief=1", ranks=ranks, **variables)


def solves_helmholtz() -> bool:
    with tempfile.TemporaryDirectory() as output:
        if not passes(BUILD / "examples/helmholtz", "--engine=taylor", "--output", output):
            return False
        summary = json.loads((Path(output) / "summary.json").read_text())
    return bool(summary["device"] == "cuda" and summary["l2_relative_error"] < 1e-2)


def checks(gpus: list[str]) -> Iterator[Check]:
    first, count = gpus[0], len(gpus)
    yield "taylor equals autograd on each GPU", engines_agree
    yield "one GPU", partial(job_passes, 1, 1, PINN_DEVICES=first)
    yield f"NCCL over {count} ranks", partial(job_passes, count, count, PINN_BACKEND="nccl")
    if count > 1:
        yield f"NCCL over {count} threads", partial(job_passes, count, 1, PINN_BACKEND="nccl")
    yield "two ranks that share a GPU", partial(job_passes, 2, 2, PINN_DEVICES=first)
    yield "Helmholtz to an error under 1e-2", solves_helmholtz
    benchmark = (ROOT / "run", "bench", "step", "--gpu", "--target=10")
    yield "a step 10 times as fast as DeepXDE's", partial(passes, *benchmark)


def main() -> None:
    results = {}
    for name, check in checks(find_gpus()):
        print(f"== {name}", flush=True)
        results[name] = check()
    for name, passed in results.items():
        print(f"{name}: {'passed' if passed else 'FAILED'}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
