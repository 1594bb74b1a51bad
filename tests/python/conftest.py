import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "Agg"

import pinn


@pytest.fixture(autouse=True)
def fresh_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinn.config.set_default_float("float32")
    pinn.config.set_random_seed(3)
    pinn.config.set_parallel_scaling("strong")
    pinn.config.set_strategy(threads=1)
    pinn.optimizers.set_LBFGS_options()


@pytest.fixture
def float64():
    pinn.config.set_default_float("float64")


@pytest.fixture
def start_script(tmp_path):
    """Starts Python on a text that can import `problems`, and ends it with the test."""
    jobs = []

    def start_script(text, ranks=None):
        (tmp_path / "script.py").write_text(text)
        launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks else []
        path = os.pathsep.join([os.environ["PYTHONPATH"], str(Path(__file__).parent)])
        variables = {"PYTHONPATH": path, "MPIEXEC_TIMEOUT": "150", "OMP_NUM_THREADS": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*launcher, sys.executable, "script.py"]
        jobs.append(subprocess.Popen(command, env=os.environ | variables, **pipes))
        return jobs[-1]

    yield start_script
    for job in jobs:
        job.kill()


@pytest.fixture
def script(start_script):
    """Runs a text with `start_script`, expects success, and returns what it printed."""

    def script(text, ranks=None):
        job = start_script(text, ranks)
        output, errors = job.communicate(timeout=180)
        assert job.returncode == 0, errors
        return output

    return script
