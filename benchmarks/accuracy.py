"""Plots the error against the time on one core, beside DeepXDE's own recipe for each problem.

pinn calls `solve` twice, with no setting but the time limit: on DeepXDE's network, counts of points
and precision, and on the physics alone. A time is that until DeepXDE's lowest error with the same
seed is reached, and figures are medians over the seeds. DeepXDE's Kovasznay flow can take an hour
for each seed. A run that --peer-limit cuts short has not reached its best, and so gives no ratio.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

from step import ON_A_CPU, ON_A_GPU, PEER_ENVIRONMENT
from workers.accuracy_worker import PROBLEMS

#: A row of seconds and error for each time that it was taken.
Curve = Any

WORKER = Path(__file__).resolve().parent / "workers/accuracy_worker.py"
LABELS = {"deepxde": "DeepXDE", "alike": "pinn, same network", "physics": "pinn, physics alone"}
#: Nothing in pinn was chosen with these.
SEEDS = (21, 22, 23)


def curve_of(problem: str, contender: str, seed: int, seconds: float, options: Any) -> Curve:
    path = options.output / f"{problem}-{contender}-{seed}.txt"
    if not (options.resume and path.exists()):
        command = [sys.executable, str(WORKER), problem, contender, str(seed), str(seconds)]
        environment = os.environ | PEER_ENVIRONMENT | (ON_A_GPU if options.gpu else ON_A_CPU)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stderr}")
        path.write_text(done.stdout)
    return np.loadtxt(path, ndmin=2)


def time_to(error: float, curve: Curve) -> float:
    return float(min(curve[curve[:, 1] <= error, 0], default=math.inf))


def times_sooner(ours: Curve, theirs: Curve) -> float:
    best = theirs[:, 1].min()
    return time_to(best, theirs) / time_to(best, ours)


def report(problem: str, curves: dict[str, list[Curve]], peer_limit: float) -> None:
    peers = curves["deepxde"]
    is_cut = any(curve[-1, 0] >= peer_limit for curve in peers)
    for contender, own in curves.items():
        pairs = list(zip(own, peers, strict=True))
        seconds = statistics.median(time_to(peer[:, 1].min(), curve) for curve, peer in pairs)
        ratio = statistics.median(times_sooner(*pair) for pair in pairs)
        lowest = statistics.median(curve[:, 1].min() for curve in own)
        length = statistics.median(curve[-1, 0] for curve in own)
        sooner = "" if own is peers or is_cut else f"{ratio:.1f}×"
        cells = (
            problem,
            LABELS[contender],
            f"{seconds:.3g}",
            sooner,
            f"{lowest:.1e}",
            f"{length:.0f}",
        )
        print("|", " | ".join(cells), "|", flush=True)


def draw(panel: Any, problem: str, curves: dict[str, list[Curve]]) -> None:
    """The median over the seeds of the lowest error so far."""
    for contender, own in curves.items():
        times = np.geomspace(max(c[0, 0] for c in own), max(c[-1, 0] for c in own), 300)
        lowest = [np.interp(times, c[:, 0], np.minimum.accumulate(c[:, 1])) for c in own]
        panel.loglog(times, np.median(lowest, 0), label=LABELS[contender])
    panel.set(title=problem.capitalize(), xlabel="seconds")
    panel.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench accuracy", description=__doc__)
    parser.add_argument("--problem", action="append", choices=PROBLEMS)
    parser.add_argument("--seconds", type=float, default=30, help="for each run of pinn")
    parser.add_argument("--peer-limit", type=float, default=math.inf, help="cuts DeepXDE's short")
    parser.add_argument("--output", type=Path, default=Path("results/accuracy"))
    parser.add_argument("--resume", action="store_true", help="keeps the runs that are there")
    parser.add_argument("--gpu", action="store_true", help="runs all on the first GPU")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    if not options.gpu:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    problems = options.problem or [*PROBLEMS]
    size = (4 * len(problems), 3.6)
    figure = pyplot.figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(problems), sharey=True, squeeze=False)[0]
    print("| problem | | seconds to DeepXDE's best | sooner | lowest error | in seconds |")
    print("|---|---|---|---|---|---|")
    for problem, panel in zip(problems, panels, strict=True):
        limits = dict.fromkeys(LABELS, options.seconds) | {"deepxde": options.peer_limit}
        curves = {
            contender: [curve_of(problem, contender, seed, seconds, options) for seed in SEEDS]
            for contender, seconds in limits.items()
        }
        report(problem, curves, options.peer_limit)
        draw(panel, problem, curves)
    panels[0].set_ylabel("relative L2 error")
    panels[len(panels) // 2].legend(loc="lower left")
    figure.savefig(options.output / "accuracy.png", dpi=100)


if __name__ == "__main__":
    main()
