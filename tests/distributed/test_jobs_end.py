import pytest


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize(
    ("way", "cause"),
    [("return", "exited while"), ("throw", "deserted"), ("save", "every rank must")],
)
def test_a_job_fails_and_ends_when_one_rank_strays(run, way, cause, rank):
    done = run("tests/deserter", way, rank, ranks=3)
    assert done.returncode != 0
    assert cause in done.stderr
