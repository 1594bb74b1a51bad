"""The example, as a user meets it."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

HELMHOLTZ = "examples/helmholtz"
ROOT = Path(__file__).parents[2]


def test_solves_the_problem_and_its_files_agree(solve, tmp_path):
    summary, _, log = solve(ranks=2)
    assert summary["l2_relative_error"] < 1e-2
    assert (summary["iterations"], summary["ranks"]) == (5000, 2)
    assert (summary["engine"], summary["device"]) == ("taylor", "cpu")
    assert summary["saved_step"] == summary["best_step"]
    assert summary["best_loss"] <= summary["final_loss"]
    assert 0 < summary["seconds_per_step"] < summary["seconds"] / 2500
    assert len(re.findall(r"^step +5000 ", log, re.MULTILINE)) == 1

    with h5py.File(tmp_path / "out/history.h5") as history:
        assert list(history["step"]) == list(range(0, 5001, 1000))
        assert history["train_loss"][-1].sum() == summary["final_loss"]
    with h5py.File(tmp_path / "out/solution.h5") as solution:
        assert list(solution.attrs["grid_shape"]) == [100, 100]
        x, u = solution["x"][()], solution["u"][()]
    exact = np.sin(4 * np.pi * x).prod(1, keepdims=True)
    error = np.linalg.norm(u - exact) / np.linalg.norm(exact)
    assert error == pytest.approx(summary["l2_relative_error"], rel=0.05)

    with h5py.File(tmp_path / "out/model.h5") as model:
        y = x
        for k in range(4):
            y = y @ model[f"linears.{k}.weight"][()].T + model[f"linears.{k}.bias"][()]
            y = np.sin(y) if k < 3 else y
    np.testing.assert_allclose((x * (1 - x)).prod(1, keepdims=True) * y, u, atol=1e-4)


@pytest.mark.parametrize("constraint", ["hard", "soft"])
def test_any_number_of_ranks_gives_the_same_weights(solve, constraint):
    flags = ["--precision=float64", "--iterations=50", "--resample-period=10"]
    flags.append(f"--constraint={constraint}")
    one, expected, _ = solve(*flags)
    assert one["saved_step"] >= 10
    for ranks in (2, 3, 7):
        summary, weights, _ = solve(*flags, ranks=ranks)
        assert summary["ranks"] == ranks
        assert summary["final_loss"] == pytest.approx(one["final_loss"], rel=1e-10)
        assert abs(weights - expected).max() < 1e-10


def test_flags_reach_the_model(solve):
    def loss(*flags, ranks=None):
        return solve("--precision=float64", "--iterations=3", *flags, ranks=ranks)[0]["final_loss"]

    usual = pytest.approx(loss(), rel=1e-12)
    assert loss("--scaling=weak", "--num-domain=200", ranks=2) == usual
    assert loss("--engine=autograd", "--threads=3") == usual
    assert loss("--seed=12") != usual
    assert loss("--resample-period=2") != usual


def test_help_lists_every_flag_once(run):
    done = run(HELMHOLTZ, "--help", ranks=2)
    assert done.returncode == 0
    flags = (
        "ranks threads iterations scaling constraint engine precision resample-period seed output"
    )
    assert [done.stdout.count(f"--{flag} ") for flag in flags.split()] == [1] * 10


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--frobnicate", "--frobnicate"),
        ("--engine fast", "taylor"),
        ("--iterations -1", "--iterations"),
        ("--iterations 1e3", '"1e3"'),
        ("--seed 99999999999999999999", "--seed"),
        ("--threads 5000", "5000 threads"),
        ("--num-domain", "--num-domain"),
        ("--num-domain 900000000000", "memory"),
        ("--output /dev/null/results", "/dev/null/results"),
    ],
)
@pytest.mark.parametrize("ranks", [None, 2])
def test_a_bad_flag_is_named_before_training(run, flags, cause, ranks):
    done = run(HELMHOLTZ, *flags.split(), ranks=ranks)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "step" not in done.stdout


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("PINN_SIMD", "mmx", "this processor has only"),
        ("PINN_PROGRESS", "fancy", "PINN_PROGRESS"),
        ("OMPI_COMM_WORLD_SIZE", "4", "launcher started 4 ranks"),
    ],
)
def test_a_bad_environment_is_named(run, variable, value, cause):
    done = run(HELMHOLTZ, "--iterations=1", environment={variable: value})
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_terminal_gets_a_bar(run):
    screen, terminal = pty.openpty()
    assert run(HELMHOLTZ, "--iterations=5", stdout=terminal).returncode == 0
    assert re.search(r"\[#+\.+\] +20%  0:\d\d left  loss .* error", os.read(screen, 9999).decode())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve", "unknown command 'solve'"),
        ("example nothing", "not one of the examples: allen_cahn burgers"),
        ("bench ../step", "not one of the benchmarks"),
        ("helmholtz --ranks 0", "--ranks needs a positive whole number"),
        ("helmholtz --ranks", "--ranks needs a positive whole number"),
    ],
)
def test_the_run_script_names_what_is_wrong(arguments, cause):
    done = subprocess.run(
        [ROOT / "run", *arguments.split()], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 2
    assert cause in done.stderr


def test_gpu_check_fails_without_a_gpu(tmp_path):
    driver = tmp_path / "nvidia-smi"
    driver.write_text("#!/bin/sh\necho No devices found.\n")
    driver.chmod(0o755)
    hidden = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
    for command in ([ROOT / "run", "gpu-check"], [sys.executable, ROOT / "tools/gpu_check.py"]):
        done = subprocess.run(command, env=hidden, capture_output=True, text=True, timeout=60)
        assert done.returncode != 0
        assert "no GPU" in done.stderr
        assert "nothing was checked" in done.stderr
