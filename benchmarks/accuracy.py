"""Plots the error against the time on one core, beside DeepXDE, jinns and NGSolve.

pinn calls `solve` on DeepXDE's network, counts of points and precision, with only a time limit. On
the physics alone it makes a whole call for each power of ten as the error. The best network peer is
the one with the lowest error by --peer-limit. A time is that until its lowest error with the same
seed is reached, and figures are medians over the seeds.
"""

import argparse
import math
import os
import statistics
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

from step import ON_A_CPU, ON_A_GPU, output_of
from workers.accuracy_worker import PROBLEMS

#: A row for each time that the error was taken, which starts with the seconds and the error.
Curve = Any

LABELS = {
    "deepxde": "DeepXDE",
    "jinns": "jinns",
    "alike": "pinn, DeepXDE's network",
    "physics": "pinn, physics alone",
    "ngsolve": "NGSolve",
}
NETWORK_PEERS = "deepxde", "jinns"
#: Nothing in pinn was chosen with these.
SEEDS = (21, 22, 23)


def curve_of(problem: str, contender: str, seed: int, options: Any) -> Curve:
    path = options.output / f"{problem}-{contender}-{0 if contender == 'ngsolve' else seed}.txt"
    if not (path.exists() and (options.resume or (contender == "ngsolve" and seed != SEEDS[0]))):
        worker = contender if contender in ("jinns", "ngsolve") else "accuracy"
        seconds = options.peer_limit if contender in NETWORK_PEERS else options.seconds
        arguments = problem, contender, str(seed), str(seconds)
        devices = ON_A_GPU if options.gpu else ON_A_CPU
        path.write_text(output_of(worker, *arguments, devices=devices))
    curve = np.loadtxt(path, ndmin=2)
    return curve[curve[:, 0].argsort()]


def time_to(error: float, curve: Curve) -> float:
    return float(min(curve[curve[:, 1] <= error, 0], default=math.inf))


def times_sooner(ours: Curve, theirs: Curve) -> float:
    best = theirs[:, 1].min()
    return time_to(best, theirs) / time_to(best, ours)


def lowest_error(curves: list[Curve]) -> float:
    return float(statistics.median(curve[:, 1].min() for curve in curves))


def report(problem: str, curves: dict[str, list[Curve]]) -> None:
    peers = min((curves[name] for name in NETWORK_PEERS if name in curves), key=lowest_error)
    for contender, own in curves.items():
        pairs = list(zip(own, peers, strict=True))
        seconds = statistics.median(time_to(peer[:, 1].min(), curve) for curve, peer in pairs)
        ratio = statistics.median(times_sooner(*pair) for pair in pairs)
        reached = statistics.median(time_to(curve[:, 1].min(), curve) for curve in own)
        cells = (
            problem,
            LABELS[contender],
            f"{lowest_error(own):.1e}",
            f"{reached:.3g}",
            f"{seconds:.3g}" if math.isfinite(seconds) else "",
            f"{ratio:,.1f}×" if own is not peers and ratio > 0 else "",
        )
        print("|", " | ".join(cells), "|", flush=True)


def draw(panel: Any, problem: str, curves: dict[str, list[Curve]]) -> None:
    """The median over the seeds of the lowest error so far."""
    for contender, own in curves.items():
        times = np.geomspace(max(c[0, 0] for c in own), max(c[-1, 0] for c in own), 300)
        lowest = [[c[c[:, 0] <= time, 1].min() for time in times] for c in own]
        panel.loglog(times, np.median(lowest, 0), label=LABELS[contender])
    panel.set(title=problem.capitalize(), xlabel="seconds")
    panel.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench accuracy", description=__doc__)
    parser.add_argument("--problem", action="append", choices=PROBLEMS)
    parser.add_argument("--seconds", type=float, default=30, help="for each run of pinn")
    parser.add_argument("--peer-limit", type=float, default=120, help="for DeepXDE and jinns")
    parser.add_argument("--output", type=Path, default=Path("results/accuracy"))
    parser.add_argument("--resume", action="store_true", help="keeps the runs that are there")
    parser.add_argument("--gpu", action="store_true", help="pinn and DeepXDE, on the first GPU")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    if not options.gpu:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    problems = options.problem or [*PROBLEMS]
    size = (4 * len(problems), 3.6)
    figure = pyplot.figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(problems), sharey=True, squeeze=False)[0]
    contenders = ["deepxde", "alike", "physics"] if options.gpu else [*LABELS]
    print("| problem | solver | lowest error | seconds | seconds to the best peer's | sooner |")
    print("|---|---|---|---|---|---|")
    for problem, panel in zip(problems, panels, strict=True):
        curves = {
            contender: [curve_of(problem, contender, seed, options) for seed in SEEDS]
            for contender in contenders
        }
        report(problem, curves)
        draw(panel, problem, curves)
    panels[0].set_ylabel("relative L2 error")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=len(problems) + 2)
    figure.savefig(options.output / "accuracy.png", dpi=100)


if __name__ == "__main__":
    main()
