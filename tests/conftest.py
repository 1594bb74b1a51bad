import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path):
    """Runs a program of the build in an empty folder, under a timeout."""

    def run(program, *arguments, ranks=None, environment=None, **options):
        launcher = [os.environ["PINN_MPIEXEC"], "-n", str(ranks)] if ranks else []
        command = [*launcher, Path(os.environ["PINN_BUILD"]) / program, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        variables = os.environ | (environment or {})
        return subprocess.run(
            command, cwd=tmp_path, env=variables, text=True, timeout=180, **options
        )

    return run
