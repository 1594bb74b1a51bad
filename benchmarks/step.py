"""Times a full training step beside DeepXDE and JAX, in turns, all on the same one core.

pinn runs from C++, and from DeepXDE's script. All start from the same points and weights, and must
have the same loss after the first steps. Times are medians over the rounds, and ratios are medians
of each round's ratio. With --gpu they take turns on the first GPU, JAX only if it has its plugin.
"""

import argparse
import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from workers.cases import PROBLEMS

PROGRAMS = Path(os.environ["PINN_BUILD"]) / "benchmarks"
PEER_ENVIRONMENT = {
    "DDE_BACKEND": "pytorch",
    "OMP_NUM_THREADS": "1",
    # Without these, glibc hands large blocks back to the kernel and the peers pay for page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31),
}
ON_A_CPU = {"CUDA_VISIBLE_DEVICES": "", "PINN_DEVICES": "cpu", "JAX_PLATFORMS": "cpu"}
ON_A_GPU = {
    "PINN_DEVICES": "cuda:0",
    "JAX_PLATFORMS": "cuda",
    "JAX_DEFAULT_MATMUL_PRECISION": "highest",  # as in torch, and not TF32
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
AVX2_ENVIRONMENT = {
    "PINN_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
PEERS = {
    "deepxde": ["workers.dde_worker", "deepxde"],
    "jax": ["workers.jax_worker"],
    "python": ["workers.dde_worker", "pinn"],
}
# The value, two first derivatives and one sum of second derivatives: the same in every case.
CHANNELS = 4


@dataclass(frozen=True)
class Case:
    problem: str
    interior: int
    boundary: int
    steps_per_round: int
    precision: str = "float32"

    @property
    def name(self) -> str:
        return f"{self.problem}-{self.interior + self.boundary}"

    @property
    def operations(self) -> int:
        """Counts the flops of the residual's three matrix products per layer, and no others."""
        weights = sum(a * b for a, b in itertools.pairwise(PROBLEMS[self.problem].layers))
        return 3 * 2 * weights * CHANNELS * (self.interior + self.boundary)


CASES = [
    Case("helmholtz", 400, 80, 8),
    Case("helmholtz", 4720, 80, 3),
    Case("burgers", 2540, 240, 20),
    Case("navier_stokes", 2600, 400, 5),
]


class Worker:
    def __init__(self, stack: ExitStack, *command: str | Path) -> None:
        self.errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.process = stack.enter_context(
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.errors,
                text=True,
                cwd=Path(__file__).parent,
                env=os.environ | PEER_ENVIRONMENT,
            )
        )

    def ask(self, steps: int) -> list[float]:
        assert self.process.stdin
        assert self.process.stdout
        print(steps, file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return [float(word) for word in answer.split()]
        self.errors.seek(0)
        sys.exit(f"{self.process.args!r} failed:\n{self.errors.read()}")


def output_of(worker: str, *arguments: str, devices: dict[str, str] = ON_A_CPU) -> str:
    """Runs a module of workers/ to its end. Its errors are shown only if it fails."""
    command = [sys.executable, "-m", f"workers.{worker}_worker", *arguments]
    done = subprocess.run(
        command,
        cwd=Path(__file__).parent,
        env={**os.environ, **PEER_ENVIRONMENT, **devices},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def arguments_for(case: Case, stack: ExitStack) -> list[str]:
    weights = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "weights.h5"
    return [case.problem, str(case.interior), str(case.boundary), str(weights), case.precision]


def start_workers(case: Case, stack: ExitStack, *peers: str) -> list[Worker]:
    arguments = arguments_for(case, stack)
    commands = [[str(PROGRAMS / "pinn_worker")]]
    commands += [[sys.executable, "-m", *PEERS[peer]] for peer in peers]
    workers, losses = [], []
    for command in commands:
        worker = Worker(stack, *command, *arguments)
        losses.append(worker.ask(5)[1])
        workers.append(worker)
    if not all(math.isclose(loss, losses[0], rel_tol=1e-4) for loss in losses):
        sys.exit(f"{case.name}: pinn and {peers} disagree on the loss: {losses}")
    return workers


def take_turns(
    workers: list[Worker], steps: int, rounds: int, pause: float = 0
) -> list[list[float]]:
    def turn(worker: Worker) -> float:
        time.sleep(pause)
        return worker.ask(steps)[0]

    return [[turn(worker) for worker in workers] for _ in range(rounds)]


def lead_over(peer: int, table: list[list[float]]) -> float:
    return statistics.median(row[peer] / row[0] for row in table)


def on_one_core(cases: list[Case], rounds: int) -> Iterator[float]:
    """Prints a table, and yields each lead over DeepXDE."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ |= ON_A_CPU
    print(", ".join(f"{package} {version(package)}" for package in ("deepxde", "torch", "jax")))
    heads = "pinn ms  DeepXDE ms   JAX ms  x DeepXDE  x JAX  of peak  GFLOP/s  Python"
    print(" " * 22 + heads + "  record_once ms  of peak")
    for case in cases:
        with ExitStack() as stack:
            workers = start_workers(case, stack, *PEERS)
            workers.append(Worker(stack, PROGRAMS / "peak_worker"))
            workers.append(
                Worker(stack, PROGRAMS / "pinn_worker", *arguments_for(case, stack), "1", "once")
            )
            table = take_turns(workers, case.steps_per_round, rounds)
        ours, deepxde, jax, _, peak, once = map(statistics.median, zip(*table, strict=True))
        peak /= 2 if case.precision == "float64" else 1
        print(
            f"{case.name:<20}{1e3 * ours:9.2f}{1e3 * deepxde:12.2f}{1e3 * jax:9.2f}"
            f"{lead_over(1, table):11.1f}{lead_over(2, table):7.1f}"
            f"{case.operations / ours / peak:9.0%}{peak / 1e9:9.0f}{lead_over(3, table) - 1:+8.0%}"
            f"{1e3 * once:16.2f}{case.operations / once / peak:9.0%}",
            flush=True,
        )
        yield lead_over(1, table)


def on_two_threads(case: Case, rounds: int) -> None:
    os.environ |= ON_A_CPU
    with ExitStack() as stack:
        command = str(PROGRAMS / "pinn_worker"), *arguments_for(case, stack)
        settings = ["2"], ["1"], ["2", "once"], ["1", "once"]
        workers = [Worker(stack, *command, *setting) for setting in settings]
        # OpenMP's idle threads spin for 0.2 s, on the cores that the next worker needs.
        table = take_turns(workers, 10 * case.steps_per_round, rounds, pause=0.25)
    plain, once = lead_over(1, table), lead_over(1, [row[2:] for row in table])
    print(f"{case.name:<20}{plain:.2f} times as fast on two threads, {once:.2f} with record_once")


def on_a_gpu(cases: list[Case], rounds: int) -> Iterator[float]:
    os.environ |= ON_A_GPU
    peers = ["deepxde", "jax"] if find_spec("jax_plugins") else ["deepxde"]
    print(" " * 22 + "pinn ms" + "".join(f"{peer + ' ms':>12}  times" for peer in peers))
    for case in cases:
        with ExitStack() as stack:
            table = take_turns(start_workers(case, stack, *peers), 100, rounds)
        ours, *theirs = map(statistics.median, zip(*table, strict=True))
        cells = (f"{1e3 * t:12.3f}{lead_over(i, table):7.1f}" for i, t in enumerate(theirs, 1))
        print(f"{case.name:<20}{1e3 * ours:9.3f}", *cells, sep="", flush=True)
        yield lead_over(1, table)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench step", description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--case", action="append", choices=[case.name for case in CASES])
    parser.add_argument("--precision", choices=["float32", "float64"], default="float32")
    parser.add_argument("--avx2", action="store_true", help="keeps all from wider vectors")
    parser.add_argument("--threads", action="store_true", help="two against one, with no peers")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--target", type=float, default=0, help="the least lead over DeepXDE")
    options = parser.parse_args()
    cases = [case for case in CASES if not options.case or case.name in options.case]
    cases = [replace(case, precision=options.precision) for case in cases]
    os.environ |= AVX2_ENVIRONMENT if options.avx2 else {}
    if options.threads:
        for case in cases:
            on_two_threads(case, options.rounds)
    elif min((on_a_gpu if options.gpu else on_one_core)(cases, options.rounds)) < options.target:
        sys.exit(f"the target of {options.target:g} times DeepXDE was missed")


if __name__ == "__main__":
    main()
