"""The example as a job: strategies, profiles, signals, kills and full disks."""

import json
import os
import random
import resource
import signal
import time

import h5py
import numpy as np
import pytest

HELMHOLTZ = "examples/helmholtz"
EXACT = ["--precision=float64", "--resample-period=7", "--constraint=soft", "--num-domain=60"]
ENDLESS = ["--iterations=99999999", "--num-domain=16", "--output=out"]


def checkpoints(tmp_path):
    return sorted((tmp_path / "out").glob("checkpoint-*.h5"))


def wait_for_line(job, start):
    assert any(line.startswith(start) for line in job.stdout), job.stderr.read()


@pytest.mark.parametrize(
    ("ranks", "environment", "line"),
    [
        (None, {"PINN_STRATEGY": "one-device", "PINN_DEVICES": "3"}, "one-device (it was asked"),
        (None, {"PINN_STRATEGY": "mirrored", "PINN_DEVICES": "3"}, "cpu:0, cpu:1, cpu:2 with"),
        (None, {"PINN_DEVICES": "cpu:0,cpu:4"}, "mirrored (the devices are set to cpu:0,cpu:4)"),
        (2, {"PINN_STRATEGY": "multi-worker", "PINN_BACKEND": "mpi"}, "2 ranks on cpu"),
        (3, {}, "multi-worker (3 ranks were launched"),
    ],
)
def test_every_strategy_says_what_it_chose_and_gives_the_same_answer(
    solve, ranks, environment, line
):
    flags = [*EXACT, "--iterations=20", "--batch-size=50"]
    _, expected, _ = solve(*flags)
    summary, weights, log = solve(*flags, ranks=ranks, environment=environment)
    assert line in log.splitlines()[0]
    assert log.startswith(f"pinn: {summary['strategy']} ")
    assert log.count("pinn: ") == 1
    assert abs(weights - expected).max() < 1e-10


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("PINN_STRATEGY", "tpu", '"auto", "one-device", "mirrored", "multi-worker"'),
        ("PINN_STRATEGY", "mirrored", "2 ranks were launched"),
        ("PINN_BACKEND", "nccl", "needs GPUs"),
        ("PINN_DEVICES", "cuda", "there is none"),
        ("PINN_TIMEOUT", "soon", "PINN_TIMEOUT"),
        ("PINN_TIMEOUT", "nan", "the timeout is nan"),
    ],
)
def test_what_is_absent_or_unknown_is_an_error_on_every_rank(run, variable, value, cause):
    done = run(HELMHOLTZ, ranks=2, environment={variable: value})
    assert done.returncode == 1
    assert done.stderr.count(cause) == 2


def test_info_lists_every_rank(run):
    lines = run("programs/pinn-info", ranks=2).stdout.splitlines()
    assert [line for line in lines if line.startswith("rank")] == [
        f"rank {rank} on {os.uname().nodename} uses cpu:0" for rank in (0, 1)
    ]
    assert all(name in lines[-1] for name in ("LibTorch 2.", "MPICH", "HDF5", "NCCL"))


def test_placement_is_logged_for_every_replica(solve):
    flags = ["--iterations=0", "--constraint=soft", "--log-placement", "--devices=2"]
    log = solve(*flags)[2]
    assert "replica 1 has (45901) on cpu:1: weights" in log
    assert 'replica 1 has (240, 2) on cpu:1: points of "pde", 240 of 480, sharded' in log
    assert '"dirichlet", 80 of 80, replicated' in log
    assert '"dirichlet", 40 of 80, sharded' in solve(*flags, "--shard-conditions")[2]


def test_a_profile_covers_every_rank_and_agrees_with_its_trace(solve, tmp_path):
    summary, _, log = solve("--iterations=20", "--profile", "--resample-period=5", ranks=2)
    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    assert [replica["rank"] for replica in summary["profile"]["replicas"]] == [0, 1]
    for replica in summary["profile"]["replicas"]:
        assert f"rank {replica['rank']} cpu:0" in log
        assert replica["startup_seconds"] > 0
        assert replica["peak_memory"] > 10_000_000
        for phase in ("sampling", "forward", "backward", "waiting", "allreduce", "update"):
            spans = [e["dur"] for e in events if (e["name"], e["pid"]) == (phase, replica["rank"])]
            assert sum(spans) == pytest.approx(20e6 * replica["seconds_per_step"][phase], abs=4)
    assert summary["profile"]["verdict"] in log


def test_a_profile_says_when_more_ranks_cannot_help(solve):
    # One point cannot be halved.
    log = solve("--iterations=5", "--profile", "--threads=1", "--batch-size=1")[2]
    assert "More ranks cannot help: only" in log
    log = solve("--iterations=1", "--profile", f"--threads={os.cpu_count() + 1}")[2]
    assert "threads already outnumber the cores" in log


@pytest.mark.parametrize("scaling", ["strong", "weak"])
def test_a_resumed_run_equals_the_unbroken_one(solve, tmp_path, scaling):
    flags = [*EXACT, f"--scaling={scaling}"]
    whole, expected, _ = solve(*flags, "--iterations=50", ranks=2)
    solve(*flags, "--iterations=15", "--checkpoint-every=10", ranks=2)
    again, weights, _ = solve(*flags, "--iterations=50", "--resume", ranks=2)
    assert (again["iterations"], again["resumed_at"]) == (50, 15)
    assert again["saved_step"] > 15
    assert again["final_loss"] == whole["final_loss"]
    assert np.array_equal(weights, expected)
    moved, weights, _ = solve(*flags, "--iterations=50", "--resume", ranks=3)
    assert moved["resumed_at"] == 15
    assert abs(weights - expected).max() < 1e-10


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1"])
def test_a_signal_writes_a_checkpoint_and_exits(start, solve, tmp_path, ranks, name):
    job = start(HELMHOLTZ, *ENDLESS, ranks=ranks)
    wait_for_line(job, "step")
    job.send_signal(signal.Signals[name])
    errors = job.communicate(timeout=60)[1]
    [checkpoint] = checkpoints(tmp_path)
    step = int(checkpoint.stem.split("-")[-1])
    assert errors.count(f"stopped by {name} at step {step}") == 1
    assert ranks or job.returncode == 128 + signal.Signals[name]
    assert solve(ENDLESS[1], "--resume", f"--iterations={step + 1}")[0]["resumed_at"] == step


def test_after_each_of_fifty_kills_the_newest_checkpoint_opens(start, solve, tmp_path):
    moments, step, interrupted_writes = random.Random(1), 1, 0
    flags = [*ENDLESS, "--checkpoint-every=1", "--resume", "--threads=1"]
    solve(*flags, "--iterations=1")
    for _ in range(50):
        job = start(HELMHOLTZ, *flags)
        wait_for_line(job, f"pinn: resuming at step {step} ")
        wait_for_line(job, "step")
        time.sleep(moments.uniform(0, 0.1))
        job.kill()
        job.communicate()
        interrupted_writes += any((tmp_path / "out").glob(".checkpoint-*.tmp"))
        with h5py.File(checkpoints(tmp_path)[-1]) as file:
            assert all(np.isfinite(array[()]).all() for array in file.values())
            assert file["state.step"][0] >= step
            step = file["state.step"][0]
    assert interrupted_writes > 0
    _, resumed, _ = solve(*flags, f"--iterations={step}")
    assert np.array_equal(resumed, solve(ENDLESS[1], "--threads=1", f"--iterations={step}")[1])
    assert not any((tmp_path / "out").glob(".*"))


@pytest.mark.parametrize("missing", [1, 400_000])
def test_a_full_disk_is_an_error_that_leaves_the_earlier_checkpoint(run, solve, tmp_path, missing):
    flags = [*ENDLESS, "--checkpoint-every=2", "--resume"]
    solve(*flags, "--iterations=2")
    [earlier] = checkpoints(tmp_path)
    contents = earlier.read_bytes()

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(contents) - missing,) * 2)

    done = run(HELMHOLTZ, *flags, preexec_fn=fill_disk)
    assert done.returncode == 1
    assert (
        done.stderr == "helmholtz: cannot write out/checkpoint-000002-step-4.h5: File too large\n"
    )
    assert checkpoints(tmp_path) == [earlier]
    assert earlier.read_bytes() == contents
    assert not any((tmp_path / "out").glob(".*"))
