"""Solves the Helmholtz example with seeds 1 to 5. Flags go on to the example."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def error_with(seed: int) -> float:
    program = Path(os.environ["PINN_BUILD"]) / "examples" / "helmholtz"
    with tempfile.TemporaryDirectory() as output:
        flags = [*sys.argv[1:], f"--seed={seed}", f"--output={output}"]
        subprocess.run([program, *flags], stdout=subprocess.DEVNULL, check=True)
        summary = json.loads((Path(output) / "summary.json").read_text())
    error = float(summary["l2_relative_error"])
    print(f"seed {seed}: error {error:.2e} in {summary['seconds']:.0f} s", flush=True)
    return error


if __name__ == "__main__":
    print(f"median error {statistics.median(error_with(seed) for seed in range(1, 6)):.2e}")
