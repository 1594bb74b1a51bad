"""Runs `solve` on cases of PINNacle, with the same call for all and no network, counts or weights.

The error is the benchmark's: the L2 norm of the difference over that of the reference, for all
points and outputs together. The reference is a converged solution where there is one.
"""

import argparse
import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import pinn as dde
from problems.case import Array
from problems.pinnacle import DATA, PINNACLE


def row_of(name: str, options: argparse.Namespace) -> str:
    threads = max(len(os.sched_getaffinity(0)) // options.jobs, 1)
    dde.config.set_strategy(devices="cpu", threads=threads)
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(options.seed)
    warnings.filterwarnings("ignore", "solve has not converged")
    case, start = PINNACLE[name](), time.perf_counter()
    model = dde.Model(case.data, outputs=case.values.shape[1])
    model.solve(time_limit=options.seconds, verbose=options.verbose)
    seconds, report = time.perf_counter() - start, model.report
    assert report is not None

    def error_at(points: Array, values: Array) -> str:
        miss = (model.predict(points) - values)[:, case.counted]
        return f"{np.linalg.norm(miss) / np.linalg.norm(values[:, case.counted]):.1e}"

    error = error_at(case.points, case.values)
    if case.published:
        error += f" ({error_at(*case.published)} from the file)"
    verdict = "yes" if report.converged else "no"
    return f"| `{name}` | {seconds:.0f} | {error} | {report.error:.1e} | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench pinnacle", description=__doc__)
    parser.add_argument("--case", action="append", choices=PINNACLE, help="by default all")
    parser.add_argument("--seconds", type=float, default=180, help="the time limit of each run")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=1, help="runs that share the cores")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"there is no {DATA}; set PINN_SHARED_DATA to the folder that has pinnacle/")
    names = options.case or [*PINNACLE]
    print("| case | seconds | error | estimate | converged |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for row in pool.map(row_of, names, [options] * len(names)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
