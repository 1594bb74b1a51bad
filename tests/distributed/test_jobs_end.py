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
