"""Tests and times the GPU path on the GPUs of this machine, with the most telling checks first."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, TextIO

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["PINN_BUILD"])
SECONDS_FOR_EACH = 600
TIMED_OUT = 124, -9


class Check(NamedTuple):
    command: list[str | Path]
    variables: dict[str, str]


def check(*command: str | Path, ranks: int = 1, **variables: str) -> Check:
    launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    usual = {"PINN_DEVICES": "cuda", "PINN_TIMEOUT": "120", "PYTHONUNBUFFERED": "1"}
    return Check([*launcher, *command], usual | variables)


def job(replicas: int, ranks: int, **variables: str) -> Check:
    """The communicator suite, and training against a run on one CPU."""
    variables["PINN_TEST_REPLICAS"] = str(replicas)
    return check(BUILD / "tests/ranks_tests", "--gtest_brief=1", ranks=ranks, **variables)


def checks_for(gpus: int) -> dict[str, Check]:
    engines = BUILD / "tests/pinn_tests", "--gtest_brief=1", "--gtest_filter=Taylor.*:Recording.*"
    scripts = sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "tests/python/test_gpu.py"
    short_run = BUILD / "examples/helmholtz", "--iterations=6", "--output", BUILD / "sanitized"
    small_run = BUILD / "examples/burgers", *short_run[1:]
    bench = ROOT / "run", "bench"
    return {
        "engines": check(*engines),
        "one-gpu": job(1, 1, PINN_DEVICES="cuda:0"),
        "python": check(*scripts),
        "step": check(*bench, "step", "--gpu", "--rounds=5", "--target=10"),
        "nccl-ranks": job(gpus, gpus, PINN_BACKEND="nccl"),
        **({"nccl-threads": job(gpus, 1, PINN_BACKEND="nccl")} if gpus > 1 else {}),
        "shared-gpu": job(2, 2, PINN_DEVICES="cuda:0"),
        "memcheck": check(
            *("compute-sanitizer", "--error-exitcode=1", *short_run),
            PINN_DEVICES="cuda:0",
        ),
        "racecheck": check(
            *("compute-sanitizer", "--tool=racecheck", "--error-exitcode=1", *small_run),
            PINN_DEVICES="cuda:0",
            PINN_GPU_KERNEL="fused",
        ),
        "accuracy": check(*bench, "accuracy", "--gpu", "--problem=helmholtz", "--seconds=10"),
    }


def outcome_of(chosen: Check, seconds: float, log: TextIO) -> str:
    if seconds < 1:
        return "NOT RUN, for lack of time"
    began = time.monotonic()
    status = subprocess.call(
        ["timeout", "--kill-after=10", f"{seconds:.0f}", *chosen.command],
        env=os.environ | chosen.variables,
        cwd=ROOT,
        stdout=log,
        stderr=log,
    )
    verdict = "passed" if status == 0 else "TIMED OUT" if status in TIMED_OUT else "FAILED"
    return f"{verdict} after {time.monotonic() - began:.0f} s"


def main() -> None:
    info = subprocess.check_output([BUILD / "programs/pinn-info"], text=True)
    gpus = len(re.findall(r"^  cuda:\d+ ", info, re.MULTILINE))
    checks = checks_for(gpus)
    parser = argparse.ArgumentParser(prog="./run gpu-check", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    parser.add_argument("--seconds", type=float, default=float("inf"), help="with the build")
    parser.add_argument("--spent", type=float, default=0, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, default=Path("results/gpu-check"))
    options = parser.parse_args()
    print(info, flush=True)
    if gpus == 0:
        sys.exit("gpu-check: pinn can use no GPU, so nothing was checked")

    end, all_passed = time.monotonic() + options.seconds - options.spent, True
    options.output.mkdir(parents=True, exist_ok=True)
    with (
        (options.output / "summary.txt").open("w") as summary,
        (options.output / "log.txt").open("w") as log,
    ):
        print(info, file=summary, flush=True)
        for name in options.only:
            print(f"== {name}", file=log, flush=True)
            outcome = outcome_of(checks[name], min(end - time.monotonic(), SECONDS_FOR_EACH), log)
            all_passed &= outcome.startswith("passed")
            for file in (sys.stdout, summary):
                print(f"{name}: {outcome}", file=file, flush=True)
    print(f"What the checks printed is in {log.name}")
    sys.exit(not all_passed)


if __name__ == "__main__":
    main()
