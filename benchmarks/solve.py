"""Runs `solve` on problems in SI units, with no network, counts or weights given.

Each run has one core. The true error is measured as the report defines its estimate: in L2 on
20,000 random points, about the mean, and the largest over the outputs. The defaults of `solve` were
chosen on the development and ill-posed sets with seeds 1 and 3, and never on the unseen set.
"""

import argparse
import math
import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

import pinn as dde
from problems.case import Array, Case
from problems.development import DEVELOPMENT
from problems.ill_posed import ILL_POSED
from problems.unseen import UNSEEN

SETS = {"development": DEVELOPMENT, "unseen": UNSEEN, "ill-posed": ILL_POSED}
CASES = DEVELOPMENT | UNSEEN | ILL_POSED


class Run(NamedTuple):
    name: str
    seconds: float
    error: float
    estimate: float
    converged: bool
    weights: int


def true_error(found: Array, truth: Array) -> float:
    """An output that is zero everywhere is measured against the output before it."""
    sizes = np.where(np.ptp(truth, axis=0) > 0, truth.std(0), np.abs(truth[0]))
    sizes = np.where(sizes > 0, sizes, np.roll(sizes, 1))
    return float(np.max(np.sqrt(np.mean((found - truth) ** 2, 0)) / sizes))


def error_of(model: dde.Model, case: Case) -> float:
    if case.solution is None:
        return math.nan
    points = case.geometry.random_points(20_000)
    return true_error(model.predict(points), case.solution(points))


def run(name: str, options: argparse.Namespace) -> Run:
    dde.config.set_strategy(devices="cpu", threads=1)
    dde.config.set_default_float("float64")
    dde.config.set_random_seed(options.seed)
    warnings.filterwarnings("ignore", "solve has not converged")
    case, start = CASES[name](), time.perf_counter()
    model = dde.Model(case.data(), outputs=case.outputs)
    if case.variables:
        model.compile(external_trainable_variables=case.variables, verbose=options.verbose)
    model.solve(time_limit=options.seconds, error=options.error, verbose=options.verbose)
    seconds, report = time.perf_counter() - start, model.report
    assert report is not None
    weights = sum(tensor.numel() for tensor in model.net.parameters())
    return Run(name, seconds, error_of(model, case), report.error, report.converged, weights)


def summary_of(runs: list[Run], target: float) -> str:
    known = [one for one in runs if not math.isnan(one.error)]
    if not known:
        return f"{sum(one.converged for one in runs)} of {len(runs)} are called converged"
    judged = [one for one in known if one.error > 1e-8]
    close = sum(0.1 <= one.estimate / one.error <= 10 for one in judged)
    return (
        f"{sum(one.error <= target for one in known)} of {len(known)} are within {target:.0e}, and "
        f"{sum(one.converged for one in known)} are called converged; the median time is "
        f"{np.median([one.seconds for one in known]):.1f} s; the estimate is within a factor of 10 "
        f"for {close} of the {len(judged)} errors above 1e-8"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench solve", description=__doc__)
    parser.add_argument("--set", action="append", choices=SETS, help="by default all")
    parser.add_argument("--problem", action="append", choices=CASES, metavar="NAME")
    parser.add_argument("--seconds", type=float, default=60, help="the time limit of each run")
    parser.add_argument("--error", type=float, default=1e-6, help="what solve is asked for")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    sets = {title: [*SETS[title]] for title in options.set or SETS}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for title, names in ({"chosen": options.problem} if options.problem else sets).items():
            print(f"\n| {title} | seconds | error | estimate | converged | weights |")
            print("|---|---|---|---|---|---|")
            runs = []
            for one in pool.map(run, names, [options] * len(names)):
                runs.append(one)
                print(
                    f"| {one.name} | {one.seconds:.1f} | {one.error:.1e} | {one.estimate:.1e} | "
                    f"{'yes' if one.converged else 'no'} | {one.weights} |",
                    flush=True,
                )
            print(f"\n{summary_of(runs, options.error or 1e-2)}")


if __name__ == "__main__":
    main()
