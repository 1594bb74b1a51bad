"""Whether the time for a point, and the memory, stay flat with more points and with more steps."""

import argparse
import os
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from step import PROGRAMS, Case, Worker, arguments_for

COUNTS = (10_000, 100_000, 1_000_000)


def megabytes(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def with_points(problem: str, rounds: int) -> None:
    """Times the point counts in turns, and reports each change as the median over the rounds."""
    with ExitStack() as stack:
        cases = [Case(problem, count - 80, 80, max(COUNTS[1] // count, 1)) for count in COUNTS]
        workers = [Worker(stack, PROGRAMS / "pinn_worker", *arguments_for(c, stack)) for c in cases]
        turns = list(zip(workers, cases, COUNTS, strict=True))
        table = [[w.ask(c.steps_per_round)[0] / n for w, c, n in turns] for _ in range(rounds)]
        for i, (worker, _, count) in enumerate(turns):
            seconds = statistics.median(row[i] for row in table)
            change = statistics.median(row[i] / row[0] - 1 for row in table)
            peak = megabytes(worker.process.pid, "VmHWM")
            print(f"| {problem} | {count:,} | {1e6 * seconds:.2f} | {change:+.0%} | {peak:.0f} |")


def with_steps() -> None:
    flags = ["--iterations=100000", "--resample-period=10", "--num-domain=100", "--threads=1"]
    with tempfile.TemporaryDirectory() as output:
        command = [str(PROGRAMS.parent / "examples/heat"), *flags, "--output", output]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            for line in job.stdout or ():
                if words := {"1000", "10000", "50000", "99000"} & set(line.split()[:2]):
                    print(f"step {words.pop()}: {megabytes(job.pid, 'VmRSS'):.1f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench growth", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    os.environ["PINN_DEVICES"] = "cpu"
    print("| problem | points | µs for each | change | peak, MB |\n|---|---|---|---|---|")
    for problem in ("burgers", "helmholtz"):
        with_points(problem, rounds)
    with_steps()


if __name__ == "__main__":
    main()
