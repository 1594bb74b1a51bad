import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("return", "exited while"),
        ("throw", "deserted"),
        ("save", "every rank must"),
        ("die", "Killed"),
    ],
)
def test_a_job_fails_and_ends_when_one_rank_strays(run, way, cause, rank):
    done = run("tests/deserter", way, rank, ranks=3)
    assert done.returncode != 0
    assert cause in done.stderr + done.stdout


@pytest.mark.parametrize("rank", [0, 1])
def test_a_stuck_rank_is_named_within_the_timeout(run, rank):
    done = run("tests/deserter", "stick", rank, ranks=3, environment={"PINN_TIMEOUT": "6"})
    assert done.returncode != 0
    assert f"waited 5.7 s for rank {rank}, which is lost or stuck" in done.stderr


@pytest.mark.parametrize(("status", "is_requeued"), [(1, False), (138, True)])
def test_the_slurm_script_ends_all_ranks_with_one(tmp_path, status, is_requeued):
    for name, code in (("srun", status), ("scontrol", 0)):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\nexit {code}\n')
        (tmp_path / name).chmod(0o755)
    job = {"PATH": str(tmp_path), "SLURM_CPUS_PER_TASK": "4", "SLURM_JOB_ID": "7"}
    script = Path(__file__).parents[2] / "docs/slurm.sh"
    done = subprocess.run(
        ["/bin/bash", script], env=os.environ | job, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == status
    assert "--kill-on-bad-exit --cpus-per-task=4" in done.stdout
    assert ("scontrol requeue 7" in done.stdout) == is_requeued
