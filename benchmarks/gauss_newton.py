"""Times the Gauss-Newton steps of two examples on one core, in turns with another checkout's.

A step costs more as the damping falls, so a figure is for a whole run from the first weights. Each
round has another seed.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(checkout: Path, example: str, steps: int, seed: int) -> tuple[float, float]:
    """Returns the seconds of a step and the lowest loss."""
    flags = f"--optimizer gauss-newton --precision float64 --threads 1 --iterations {steps}"
    with tempfile.TemporaryDirectory() as output:
        command = [str(checkout / "run"), "example", example, *flags.split(), "--seed", str(seed)]
        log = subprocess.check_output([*command, "--output", output], text=True)
    [milliseconds] = re.findall(r"([\d.]+) ms each", log)
    [loss] = re.findall(r"lowest loss (\S+)", log)
    return float(milliseconds) / 1000, float(loss)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench gauss_newton", description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout of the commit to compare with")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| example | seconds | the other's | times as fast | loss | the other's |")
    print("|---|---|---|---|---|---|")
    for example in ("burgers", "kovasznay"):
        rounds = []
        for seed in range(41, 41 + options.rounds):
            ours, our_loss = run(ROOT, example, options.steps, seed)
            theirs, their_loss = run(options.other.resolve(), example, options.steps, seed)
            rounds.append((ours, theirs, theirs / ours, our_loss, their_loss))
        medians = map(statistics.median, zip(*rounds, strict=True))
        print("| `{}` | {:.3f} | {:.3f} | {:.1f} | {:.1e} | {:.1e} |".format(example, *medians))


if __name__ == "__main__":
    main()
