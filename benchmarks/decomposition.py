"""How the step of a decomposed network grows with the subdomains and with the ranks.

A subdomain has 256 points and a network of 2 × 16 neurons, in float32, with an overlap of 0.5. Each
rank has one thread. The sizes take turns, and times are medians over the rounds.
"""

import argparse
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

WORKER = Path(os.environ["PINN_BUILD"]) / "benchmarks/decomposition_worker"


class Figures(NamedTuple):
    seconds: float
    memory: float
    traffic: float


def measure(columns: int, rows: int, steps: int, ranks: int = 1) -> Figures:
    launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, str(WORKER), str(columns), str(rows), str(steps)]
    return Figures(*map(float, subprocess.check_output(command, timeout=900).split()))


def growth(rounds: int) -> None:
    print("| subdomains | ms a step | µs for each | MB | kB for each one more |")
    print("|---|---|---|---|---|")
    before = None
    sides = 4, 8, 16, 32
    table = [[measure(side, side, 4096 // side**2) for side in sides] for _ in range(rounds)]
    for side, runs in zip(sides, zip(*table, strict=True), strict=True):
        count = side**2
        seconds, memory, _ = map(statistics.median, zip(*runs, strict=True))
        added = f"{(memory - before[1]) / (count - before[0]) / 1e3:.0f}" if before else ""
        times = f"{1e3 * seconds:.2f} | {1e6 * seconds / count:.0f}"
        print(f"| {count} | {times} | {memory / 1e6:.0f} | {added} |", flush=True)
        before = count, memory


def traffic() -> None:
    print("\nThe most bytes that a rank sends to neighbours in a step, with 4 × 4 subdomains each")
    print("| ranks | in a row | in a square |\n|---|---|---|")
    for ranks, side in ((4, 2), (8, 0), (16, 4)):
        row = measure(4 * ranks, 4, 1, ranks).traffic
        square = f"{measure(4 * side, 4 * side, 1, ranks).traffic:.0f}" if side else ""
        print(f"| {ranks} | {row:.0f} | {square} |", flush=True)


def weak_efficiency(rounds: int) -> None:
    """Compares two ranks with two one-rank processes at once, which share the machine alike."""
    ratios = []
    with ThreadPoolExecutor() as pool:
        for _ in range(rounds):
            apart = statistics.mean(pool.map(lambda _: measure(16, 16, 30).seconds, range(2)))
            ratios.append(apart / measure(32, 16, 30, ranks=2).seconds)
    spread = f"{min(ratios):.0%} to {max(ratios):.0%}"
    print(f"\nTwo ranks with 256 subdomains each: {statistics.median(ratios):.1%} ({spread})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench decomposition", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    growth(rounds)
    traffic()
    weak_efficiency(rounds)


if __name__ == "__main__":
    main()
