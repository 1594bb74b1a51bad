"""What is trained is what the script says at the time."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

import pinn as dde
from problems import bump, compiled, inverse, line, losses_of, network, problem, weights_of

pytestmark = pytest.mark.usefixtures("float64")


def test_a_transform_after_compile_is_trained_saved_and_restored():
    def start():
        model = compiled(problem(pde=lambda x, u: u - 5, conditions=[]))
        model.net.apply_output_transform(lambda x, y: 3 + 0 * y)
        return model

    assert losses_of(start()) == pytest.approx([4])
    start().restore(start().save("m"))


@pytest.mark.parametrize("in_place", [False, True])
def test_new_observations_are_fitted(in_place):
    readings = dde.PointSetBC([[0.5]], [[1.0]])
    model = compiled(problem(pde=None, conditions=readings), optimizer="L-BFGS")
    model.train()
    if in_place:
        readings.values[:] = 2
    else:
        readings.values = np.array([[2.0]])
    model.train()
    assert model.predict([0.5]) == pytest.approx(2)


def test_a_new_condition_and_a_new_residual_count():
    model = compiled(problem(conditions=[]))
    model.data.pde = lambda x, u: 0 * u + 3
    model.data.bcs.append(dde.OperatorBC(model.data.geom, lambda x, u, _: 0 * u + 2))
    assert losses_of(model) == pytest.approx([9, 4])


def test_a_report_does_not_outlive_its_problem():
    model = dde.Model(dde.data.PDE(line(), lambda x, u: u - x, []), outputs=1)
    model.solve(error=1e-3)
    assert model.report.converged
    model.data.pde = lambda x, u: u + x
    assert model.report is None


class Every(dde.callbacks.Callback):
    def __init__(self, steps, act):
        self.steps, self.act = steps, act

    def on_epoch_end(self):
        if self.model.train_state.step % self.steps == 0:
            self.act()


def run_with_rising_observations(are_replaced, **options):
    def rise():
        offset[0] += 1
        readings.values = readings.values + are_replaced

    def observed(x, u, _):
        return u if are_replaced else u - offset[0]

    dde.config.set_random_seed(1)
    offset, readings = [0], dde.PointSetOperatorBC([[0.5]], [[1.0]], observed)
    model = compiled(problem(conditions=readings), verbose=0)
    hooks = [dde.callbacks.PDEPointResampler(2), Every(3, rise)]
    history, _ = model.train(12, display_every=2, callbacks=hooks, verbose=0, **options)
    return np.hstack([history.steps, *history.loss_train, weights_of(model)])


@pytest.mark.parametrize("ranks", [None, 2])
def test_observations_that_a_callback_replaces_act_as_a_captured_value(script, ranks):
    text = """from test_changes import *
dde.config.set_default_float("float64")
np.testing.assert_allclose(*map(run_with_rising_observations, (True, False)), rtol=1e-9)
"""
    script(text, ranks)


def test_checkpoints_cannot_follow_that():
    with pytest.raises(RuntimeError, match=r"a callback has changed bcs\[0\].values"):
        run_with_rising_observations(True, checkpoints=dde.Checkpoints("job"))


def test_solve_follows_a_residual_that_a_callback_replaces():
    def replace():
        model.data.pde = cosine

    def cosine(x, u):
        return u - torch.cos(x)

    model = dde.Model(dde.data.PDE(line(), lambda x, u: u - torch.sin(x), []), outputs=1)
    model.solve(callbacks=[Every(4, replace)], stages=[dde.Stage("gauss-newton", 30)])
    assert model.predict([0.5]) == pytest.approx(np.cos(0.5), abs=1e-4)
    assert model.report.converged


def test_solve_follows_a_value_that_a_callback_changes():
    class Raise(dde.callbacks.Callback):
        def on_epoch_end(self):
            self.calls = getattr(self, "calls", 0) + 1
            wavenumber[0] = 1 if self.calls < 12 else 3

    wavenumber = [1]
    data = dde.data.PDE(line(), lambda x, u: u - torch.sin(wavenumber[0] * x), [])
    model = dde.Model(data, outputs=1)
    model.solve(callbacks=[Raise()], stages=[dde.Stage("gauss-newton", 60)])
    assert model.predict([0.5]) == pytest.approx(np.sin(1.5), abs=1e-4)


def test_variables_of_one_name_each_get_their_own_value_back():
    def start():
        a, b = dde.Variable(1.0), dde.Variable(1.0)
        return problem(pde=lambda x, u: [a - 2 + 0 * u, b + 3 + 0 * u]), [a, b]

    data, trained = start()
    model = compiled(data, external_trainable_variables=trained)
    model.train(5)
    data, restored = start()
    again = dde.Model(data, network())
    again.restore(model.save("m"))
    again.compile("adam", lr=1e-3, external_trainable_variables=restored)
    assert [v.item() for v in restored] == [v.item() for v in trained]


@pytest.mark.parametrize("part", [lambda v: v[0], lambda v: v.exp().sum()])
def test_what_was_made_from_a_variable_beforehand_gets_a_warning(part):
    v = dde.Variable([1.0, 2.0])
    with pytest.warns(UserWarning, match='made from the variable "v" beforehand'):
        compiled(inverse(part(v)), external_trainable_variables=v)


def test_results_describe_the_weights_that_were_kept():
    c = dde.Variable(1.0)
    model = compiled(inverse(c), metrics=["l2 relative error"], external_trainable_variables=c)
    model.train(20, display_every=10)
    trained = c.item()
    model.net.linears[-1].bias.data += 3
    model.write_results("out")
    x = model.train_state.X_test
    error = dde.metrics.l2_relative_error(bump(x), model.predict(x))
    assert error > 1
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["l2_relative_error"] == pytest.approx(error)
    assert summary["figures"]["l2 relative error"] == pytest.approx(error)
    with h5py.File("out/history.h5") as history:
        assert history["variables"][[0, 2], 0] == pytest.approx([1, trained])
