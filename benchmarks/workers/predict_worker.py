"""Answers 0 with the solution and 1 with the residuals: the seconds for a point, and their norm."""

import contextlib
import sys
import time

import numpy as np
import torch

from .cases import start_from_command_line
from .dde_worker import build


def main() -> None:
    torch.set_num_threads(1)
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        start = start_from_command_line()
        model = build(start)
        x = np.random.default_rng(0).uniform(start.problem.lower, start.problem.upper, (100_000, 2))
        for line in sys.stdin:
            began = time.perf_counter()
            values = model.predict(x, operator=model.data.pde if int(line) else None)
            seconds = (time.perf_counter() - began) / len(x)
            print(seconds, np.linalg.norm(np.asarray(values, np.float64)), file=answers, flush=True)


if __name__ == "__main__":
    main()
