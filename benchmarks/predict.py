"""Times `predict` at 100,000 points beside DeepXDE, in turns on one core, with the same script."""

import argparse
import math
import os
import statistics
import sys
from contextlib import ExitStack

from step import CASES, PROGRAMS, Case, Worker, arguments_for, lead_over


def compare(case: Case, rounds: int) -> None:
    with ExitStack() as stack:
        arguments = arguments_for(case, stack)
        Worker(stack, PROGRAMS / "pinn_worker", *arguments).ask(1)  # which writes the weights
        command = sys.executable, "-m", "workers.predict_worker"
        workers = [Worker(stack, *command, package, *arguments) for package in ("pinn", "deepxde")]
        for with_residual, what in enumerate(("solution", "residual")):
            answers = [[worker.ask(with_residual) for worker in workers] for _ in range(rounds)]
            if not math.isclose(answers[0][0][1], answers[0][1][1], rel_tol=1e-4):
                sys.exit(f"{case.problem}: the norms of the {what} differ: {answers[0]}")
            table = [[seconds for seconds, _ in row] for row in answers]
            ours = statistics.median(row[0] for row in table)
            print(f"| {case.problem} | {what} | {1e6 * ours:.2f} | {lead_over(1, table):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench predict", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "PINN_DEVICES": "cpu"}
    print("| problem | of the | µs for a point | times as fast as DeepXDE |\n|---|---|---|---|")
    for case in {case.problem: case for case in CASES}.values():
        compare(case, rounds)


if __name__ == "__main__":
    main()
