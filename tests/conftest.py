import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest


def launch(folder, program, *arguments, ranks=None, environment=None, **options):
    """Starts a program of the build."""
    launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks else []
    command = [*launcher, Path(os.environ["PINN_BUILD"]) / program, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    variables = os.environ | {"MPIEXEC_TIMEOUT": "300"} | (environment or {})
    return subprocess.Popen(command, cwd=folder, env=variables, text=True, **options)


@pytest.fixture
def start(tmp_path):
    """Starts a program in an empty folder, and ends it with the test."""
    jobs = []

    def start(*arguments, **options):
        jobs.append(launch(tmp_path, *arguments, **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()


@pytest.fixture(scope="session")
def run_in():
    def run_in(*arguments, **options):
        with launch(*arguments, **options) as job:
            try:
                output, errors = job.communicate(timeout=180)
            finally:
                job.kill()
        return subprocess.CompletedProcess(job.args, job.returncode, output, errors)

    return run_in


@pytest.fixture
def run(run_in, tmp_path):
    """Runs a program in an empty folder, under a timeout."""
    return lambda *arguments, **options: run_in(tmp_path, *arguments, **options)


@pytest.fixture
def solve(run, tmp_path):
    """Runs the Helmholtz example into out/, and returns its summary, weights and log."""

    def solve(*flags, **options):
        done = run("examples/helmholtz", *flags, "--output", "out", **options)
        assert done.returncode == 0, done.stderr
        with h5py.File(tmp_path / "out/model.h5") as file:
            weights = np.concatenate([file[n][()].ravel() for n in file if n.startswith("linears")])
        return json.loads((tmp_path / "out/summary.json").read_text()), weights, done.stdout

    return solve
