"""Times reading, sampling and querying a mesh on one core: a torus of 100,000 triangles."""

import argparse
import math
import os
import statistics
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

AROUND_AXIS, AROUND_TUBE, TUBE_RADIUS = 400, 125, 0.3


def torus_vertex(i: int, j: int) -> tuple[float, float, float]:
    u = math.tau * (i % AROUND_AXIS) / AROUND_AXIS
    v = math.tau * (j % AROUND_TUBE) / AROUND_TUBE
    radius = 1 + TUBE_RADIUS * math.cos(v)
    return radius * math.cos(u), radius * math.sin(u), TUBE_RADIUS * math.sin(v)


def write_torus(path: Path) -> Path:
    """Writes the torus as binary STL."""
    records = []
    for i in range(AROUND_AXIS):
        for j in range(AROUND_TUBE):
            first, opposite = torus_vertex(i, j), torus_vertex(i + 1, j + 1)
            records.append(struct.pack("<12x9f2x", *first, *torus_vertex(i + 1, j), *opposite))
            records.append(struct.pack("<12x9f2x", *first, *opposite, *torus_vertex(i, j + 1)))
    path.write_bytes(struct.pack("<80xI", len(records)) + b"".join(records))
    return path


def measure(mesh: Path, points: int, repeats: int) -> dict[str, list[tuple[float, float]]]:
    """Returns the wall and CPU seconds of each run, for each use of the mesh."""
    worker = Path(os.environ["PINN_BUILD"]) / "benchmarks" / "workers" / "mesh" / "mesh_worker"
    seconds = defaultdict(list)
    for _ in range(repeats):
        run = subprocess.run(
            [worker, mesh, str(points)], stdout=subprocess.PIPE, text=True, check=False
        )
        if run.returncode != 0:
            sys.exit(run.returncode)
        for line in run.stdout.splitlines():
            wall, cpu, name = line.split(maxsplit=2)
            seconds[name].append((float(wall), float(cpu)))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench mesh", description=__doc__)
    parser.add_argument("--mesh", type=Path, help="a file to use instead of the torus")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        mesh = flags.mesh or write_torus(Path(folder) / "torus.stl")
        seconds = measure(mesh, flags.points, flags.repeats)
    print(f"{f'{mesh.name}, {flags.points:,} points':45} {'wall s':>7} {'CPU s':>7}")
    for name, runs in seconds.items():
        wall, cpu = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:45} {wall:7.2f} {cpu:7.2f}")


if __name__ == "__main__":
    main()
