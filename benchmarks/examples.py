"""Runs each example with its defaults on one thread, and lists its error and its training time."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAMS = Path(os.environ["PINN_BUILD"]) / "examples"
NAMES = sorted(path.stem for path in (Path(__file__).parents[1] / "examples").glob("*.cpp"))


def measure(name: str) -> str:
    output = Path("results") / name
    command = [str(PROGRAMS / name), "--threads=1", "--engine=taylor", "--output", str(output)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    summary = json.loads((output / "summary.json").read_text())
    results = {"relative L2 error": summary["l2_relative_error"]} | summary["figures"]
    figures = ", ".join(f"{key} {value:.3g}" for key, value in results.items() if value is not None)
    return f"{name:<18}{summary['iterations']:7} steps{summary['seconds']:6.0f} s  {figures}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench examples", description=__doc__)
    parser.add_argument("--example", action="append", choices=NAMES)
    parser.add_argument("--jobs", type=int, default=1, help="how many run at a time")
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        for line in pool.map(measure, options.example or NAMES):
            print(line, flush=True)


if __name__ == "__main__":
    main()
