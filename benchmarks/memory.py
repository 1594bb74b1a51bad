"""Measures the peak memory of the Helmholtz example at 10,000 and at 1,000,000 points."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def peak_megabytes(points: int) -> float:
    program = Path(os.environ["PINN_BUILD"]) / "examples" / "helmholtz"
    flags = [f"--num-domain={points}", "--iterations=2", "--resample-period=1", *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as output:
        process = subprocess.Popen([program, *flags, "--output", output], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{program} failed")
    return usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    small, large = peak_megabytes(10_000), peak_megabytes(1_000_000)
    print(f"10,000 points: {small:.0f} MB; 1,000,000 points: {large:.0f} MB ({large - small:+.0f})")


if __name__ == "__main__":
    main()
