"""Times the Helmholtz step on two replicas against two one-rank processes that run at once.

The processes share the machine as the ranks do, so the ratio shows only what distribution costs.
Times are medians over the rounds, and efficiencies are medians of each round's ratio.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["PINN_BUILD"])
TWO_RANKS = (os.environ["PINN_MPIEXEC"], "-n", "2")
BOUNDARY_POINTS = 80
WEIGHTS = 45_901
WEAK, STRONG = 4800, 480


@dataclass(frozen=True)
class Timing:
    step: float
    startup: float


def train(points: int, steps: int, launcher: Sequence[str] = (), devices: int = 1) -> Timing:
    """Start-up lasts from the launch to the line of step 0, which comes just before the steps."""
    flags = [f"--num-domain={points - BOUNDARY_POINTS}", f"--iterations={steps}", "--threads=1"]
    flags.append("--devices=" + ",".join(f"cpu:{i}" for i in range(devices)))
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        command = [*launcher, str(BUILD / "examples/helmholtz"), *flags, "--output", output]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            lines = [time.perf_counter() for line in job.stdout or () if line.startswith("step")]
        if job.returncode != 0:
            sys.exit(f"{command} failed")
        summary = json.loads((Path(output) / "summary.json").read_text())
    return Timing(summary["seconds_per_step"], lines[0] - start)


def side_by_side(points: int, steps: int) -> float:
    with ThreadPoolExecutor() as pool:
        return statistics.mean(t.step for t in pool.map(train, [points] * 2, [steps] * 2))


@dataclass(frozen=True)
class Round:
    apart: float
    ranks: Timing
    mirrored: Timing


def measure(points_apart: int, points_together: int, steps: int) -> Round:
    return Round(
        side_by_side(points_apart, steps),
        train(points_together, steps, TWO_RANKS),
        train(points_together, steps, devices=2),
    )


@dataclass(frozen=True)
class CostModel:
    """The model of docs/scaling.md. Times are in seconds."""

    fixed: float
    per_point: float
    latency: float
    bandwidth: float

    def step(self, points: int, replicas: int) -> float:
        transfer = 2 * (replicas - 1) / replicas * 4 * WEIGHTS / self.bandwidth
        hops = 2 * math.ceil(math.log2(replicas))
        return self.fixed + self.per_point * points / replicas + hops * self.latency + transfer


def fit(small: float, large: float) -> CostModel:
    """Fits the model to one-rank times and bare allreduces, not to the runs that it predicts."""
    command = [*TWO_RANKS, str(BUILD / "benchmarks/link_worker"), str(WEIGHTS)]
    environment = os.environ | {"PINN_DEVICES": "cpu"}
    empty, full = map(float, subprocess.check_output(command, env=environment).split())
    per_point = (large - small) / (WEAK - STRONG)
    return CostModel(small - STRONG * per_point, per_point, empty / 2, 4 * WEIGHTS / (full - empty))


def report(name: str, rounds: list[Round], ideal: float, predicted: float) -> None:
    ranks = [ideal * r.apart / r.ranks.step for r in rounds]
    mirrored = statistics.median(ideal * r.apart / r.mirrored.step for r in rounds)
    print(
        f"{name:<22}{1e3 * statistics.median(r.apart for r in rounds):9.2f}"
        f"{1e3 * statistics.median(r.ranks.step for r in rounds):12.2f}{1e3 * predicted:10.2f}"
        f"{statistics.median(ranks):12.1%}{min(ranks):6.0%} to{max(ranks):5.0%}{mirrored:10.1%}"
    )


def project() -> None:
    print("\nA projection from assumed figures, not a measurement: efficiency on GPUs")
    print(f"{'points':>12}{'8 GPUs':>10}{'512 GPUs':>10}")
    nvlink, fabric = CostModel(1.5e-4, 6e-8, 3e-6, 1e11), CostModel(1.5e-4, 6e-8, 5e-6, 2e10)
    for points in (480, 48_000, 4_800_000, 480_000_000):
        shares = [
            m.step(points, 1) / (p * m.step(points, p)) for m, p in ((nvlink, 8), (fabric, 512))
        ]
        print(f"{points:12,}{shares[0]:10.1%}{shares[1]:10.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench scaling", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = range(parser.parse_args().rounds)
    weak = [measure(WEAK, 2 * WEAK, 60) for _ in rounds]
    strong = [measure(STRONG, STRONG, 600) for _ in rounds]
    model = fit(*(statistics.median(r.apart for r in rows) for rows in (strong, weak)))

    print(" " * 22 + " apart ms  2 ranks ms  model ms  efficiency         range  mirrored")
    report("weak, 4,800 each", weak, 1, model.step(2 * WEAK, 2))
    report("strong, 480 in all", strong, 0.5, model.step(STRONG, 2))
    startups = [r.ranks.startup for r in weak + strong]
    print(
        f"start-up of two ranks: {statistics.median(startups):.2f} s, at most {max(startups):.2f}"
    )
    print(
        f"model: {1e3 * model.fixed:.2f} ms a step, {1e6 * model.per_point:.2f} µs a point, "
        f"{1e6 * model.latency:.1f} µs a hop, {model.bandwidth / 1e9:.1f} GB/s"
    )
    project()


if __name__ == "__main__":
    main()
