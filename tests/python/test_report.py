"""What solve says about its answer."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib import pyplot

import pinn as dde
from problems import bump, line, poisson, square

d = dde.grad.jacobian
pytestmark = pytest.mark.usefixtures("float64")


def solved(geometry, pde, conditions, variables=None, steps=40, outputs=1, **options):
    kind = dde.data.TimePDE if isinstance(geometry, dde.geometry.GeometryXTime) else dde.data.PDE
    model = dde.Model(kind(geometry, pde, conditions, **options), outputs=outputs)
    model.compile(external_trainable_variables=variables)
    model.solve(time_limit=600, stages=[dde.Stage("gauss-newton", steps)])
    return model


def over_time(end=1):
    return dde.geometry.GeometryXTime(line(), dde.geometry.TimeDomain(0, end))


def curvature(x, u):
    return dde.grad.hessian(u, x)


@pytest.mark.filterwarnings("ignore:solve has not converged")
@pytest.mark.parametrize("steps", [3, 8, 15, 30])
def test_the_estimate_follows_the_true_error_of_a_run_that_is_cut_short(steps):
    model = solved(square(), poisson, dde.DirichletBC(square(), 0), steps=steps)
    x = square().random_points(4000, "Sobol")
    error = np.sqrt(np.mean((model.predict(x) - bump(x)) ** 2)) / bump(x).std()
    assert 1 / 3 < model.report.error / error < 3
    assert error < 0.03 or not model.report.converged


def test_a_constant_is_measured_against_its_size_and_zero_against_its_neighbour():
    def pde(x, u):
        return [
            poisson(x, u[:, :1]),
            curvature(x, u[:, 1:2]),
            d(u, x, 2, 0) + u[:, :1] - bump_of(x),
        ]

    def bump_of(x):
        return torch.sin(np.pi * x)

    ends = [dde.DirichletBC(line(), value, component=i) for i, value in enumerate([0, 300])]
    start = dde.DirichletBC(line(), 0, "left", component=2)
    model = solved(line(), pde, [*ends, start], steps=80, outputs=3)
    assert model.report.converged
    assert max(output.error for output in model.report.outputs) < 1e-5


ILL_POSED = {
    "trivial one": lambda: (line(), curvature, dde.DirichletBC(line(), 0)),
    "many solutions": lambda: (line(), poisson, dde.NeumannBC(line(), -np.pi)),
    "missing condition": lambda: (
        over_time(),
        lambda x, u: d(u, x, 0, 1) - 0.1 * curvature(x, u),
        dde.DirichletBC(over_time(), 300),
    ),
    "no solution": lambda: (line(), lambda x, u: d(u, x), dde.DirichletBC(line(), lambda x: x)),
}


@pytest.mark.parametrize("words", ILL_POSED)
def test_an_ill_posed_problem_is_never_called_converged(words):
    with pytest.warns(RuntimeWarning, match=words):
        assert not solved(*ILL_POSED[words](), steps=60).report.converged


def test_a_network_that_has_forgotten_an_axis_does_not_hide_a_missing_condition():
    def parabola(x, u):
        return dde.grad.laplacian(u, x) + 2

    flat, net = (dde.nn.FNN([inputs, 12, 12, 1], "tanh") for inputs in (1, 2))
    ends = dde.DirichletBC(line(), 0)
    dde.Model(dde.data.PDE(line(), parabola, ends), flat).solve(error=1e-5)
    weights = flat.state_dict()
    first = weights["linears.0.weight"]
    net.load_state_dict(weights | {"linears.0.weight": torch.cat([first, 1e-12 * first], 1)})
    walls = [dde.NeumannBC(square(), 0, side) for side in ("bottom", "top")]
    data = dde.data.PDE(square(), parabola, [dde.DirichletBC(square(), 0, "left"), *walls])
    with pytest.warns(RuntimeWarning, match="many solutions"):
        dde.Model(data, net).solve(stages=[dde.Stage("gauss-newton", 10)])


def test_an_unmet_condition_is_named():
    conditions = [
        dde.DirichletBC(line(), 0),
        dde.OperatorBC(line(), lambda x, u, _: u**2 + 1, "left").named("impossible"),
    ]
    with pytest.warns(RuntimeWarning, match='it misses.*"impossible"'):
        solved(line(), poisson, conditions)


def test_a_slice_that_is_far_worse_is_named():
    def pde(x, u):
        return d(u, x, 0, 1) - 1 - (x[:, 1:] > 0.9) * torch.sin(300 * x[:, :1])

    with pytest.warns(RuntimeWarning, match="usual size where t is from 0.9 to 1"):
        solved(over_time(), pde, dde.IC(over_time(), 0), steps=15)


def test_variables_at_a_bound_unmoved_or_not_told_apart_are_named():
    x = np.linspace(0.1, 0.9, 9)[:, None]
    conditions = [dde.DirichletBC(line(), 0), dde.PointSetBC(x, bump(x))]

    def fit(source, variables):
        def pde(x, u):
            return curvature(x, u) + source() * torch.sin(np.pi * x)

        solved(line(), pde, conditions, variables)

    low = dde.Variable(1.0, bounds=(0, 9.8))
    with pytest.warns(RuntimeWarning, match='"low" is at its bound, 9.8'):
        fit(lambda: low, low)
    a = dde.Variable(1.0)
    idle = dde.Variable(1.0)
    with pytest.warns(RuntimeWarning, match='"idle" has not moved'):
        fit(lambda: a + 0 * idle, [a, idle])
    b = dde.Variable(2.0)
    with pytest.warns(RuntimeWarning, match="other values of a, b fit"):
        fit(lambda: a * b, [a, b])


def test_noisy_readings_do_not_bend_the_physics():
    """The least-squares fit of c sin(πx) / π² has a closed form."""
    x = np.linspace(0.02, 0.98, 200)[:, None]
    readings = bump(x) + np.random.default_rng(0).normal(0, 0.02, x.shape)
    c = dde.Variable(5.0)

    def pde(x, u):
        return curvature(x, u) + c * torch.sin(np.pi * x)

    model = solved(line(), pde, [dde.DirichletBC(line(), 0), dde.PointSetBC(x, readings)], c, 80)
    deviation = np.pi**2 * 0.02 / np.linalg.norm(bump(x))
    fit = np.pi**2 * np.sum(readings * bump(x)) / np.sum(bump(x) ** 2)
    assert abs(c.item() - fit) < 0.1 * deviation
    assert model.report.terms[0].relative < 1e-4


def test_the_log_the_summary_and_the_pictures_have_the_report_and_the_names(capsys):
    names = {"names": ["heat"], "axis_names": ["x ($m$)", "y $"], "output_names": [r"T $\bad$"]}
    model = solved(square(), poisson, dde.DirichletBC(square(), 0).named("walls"), **names)
    log, report = capsys.readouterr().out, model.report
    assert "[    heat,    walls]" in log
    assert str(report) in log
    assert [term.name for term in report.terms] == ["heat", "walls"]
    x = square().random_points(4000, "Sobol")
    residual = np.sqrt(np.mean(model.predict(x, poisson) ** 2))
    assert report.terms[0].residual == pytest.approx(residual, rel=0.9)

    model.write_results("out")
    summary = json.loads(Path("out/summary.json").read_text())["report"]
    assert (summary["converged"], summary["error"]) == (True, report.error)
    assert summary["outputs"] == [{"name": r"T $\bad$", "error": report.error}]
    assert summary["terms"] == [term._asdict() for term in report.terms]
    for source in (model, "out"):
        figure = dde.plots.solution(source, "solution.png")
        assert figure.get_suptitle().startswith("converged: the estimated error is")
        assert (figure.axes[0].get_xlabel(), figure.axes[0].get_title()) == ("x ($m$)", r"T $\bad$")
        labels = dde.plots.report(source, "report.png").axes[0].get_yticklabels()
        assert [label.get_text() for label in labels] == ["heat", "walls"]
        assert "walls" in [text.get_text() for text in dde.plots.losses(source).legends[0].texts]
        pyplot.close("all")


def test_a_report_does_not_outlive_its_weights():
    model = solved(line(), poisson, dde.DirichletBC(line(), 0))
    assert model.report.converged
    next(model.net.parameters()).data += 0.1
    assert model.report is None
    model.write_results("out")
    assert "report" not in json.loads(Path("out/summary.json").read_text())
