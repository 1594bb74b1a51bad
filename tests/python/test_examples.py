"""The Python examples that call solve run to their end. The manual has the errors of full runs."""

import json
import runpy
from pathlib import Path

import pytest

import pinn as dde

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def few_steps(monkeypatch):
    solve = dde.Model.solve
    stages = [dde.Stage("gauss-newton", 4)]
    monkeypatch.setattr(dde.Model, "solve", lambda model, **_: solve(model, 0, 600, stages=stages))


@pytest.mark.parametrize("name", ["fin_design", "heat_sink", "plate_with_hole", "rod_inverse"])
def test_an_example_that_is_cut_short_says_so(few_steps, name):
    with pytest.warns(RuntimeWarning, match="solve has not converged"):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
    summary = json.loads(Path(f"results/{name}/summary.json").read_text())
    assert (summary["engine"], summary["report"]["converged"]) == ("taylor", False)


def test_the_drum_has_the_frequency_of_the_first_zero_of_a_bessel_function():
    names = runpy.run_path(str(EXAMPLES / "drum.py"))
    assert names["model"].report.converged
    assert names["f"].item() == pytest.approx(names["FREQUENCY"], rel=1e-6)
