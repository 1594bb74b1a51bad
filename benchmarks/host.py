"""Times the host's share of a step, on a simulated GPU that does none of a graph's work.

The time leaves out what CUDA itself takes to launch a graph and to record an event.
"""

import argparse
import os
import statistics
from contextlib import ExitStack
from pathlib import Path

from step import CASES, Worker, arguments_for, take_turns


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench host", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    os.environ |= {"PINN_DEVICES": "cuda:0", "PINN_SIMULATED_IDLE": "1"}
    program = Path(os.environ["PINN_BUILD"], "tests/simulated/simulated_worker")
    print("| case | µs | with `record_once` |\n|---|---|---|")
    for case in (case for case in CASES if case.problem != "helmholtz"):
        with ExitStack() as stack:
            command = str(program), *arguments_for(case, stack), "1"
            workers = [Worker(stack, *command), Worker(stack, *command, "once")]
            table = take_turns(workers, 2000, options.rounds)
        plain, once = (1e6 * statistics.median(times) for times in zip(*table, strict=True))
        print(f"| {case.name} | {plain:.1f} | {once:.1f} |", flush=True)


if __name__ == "__main__":
    main()
