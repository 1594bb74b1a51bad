"""What is trained is what the script says at the time."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

import pinn as dde
from problems import bump, compiled, inverse, line, losses_of, network, problem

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


def test_a_callback_that_changes_what_was_compiled_is_refused():
    class Change(dde.callbacks.Callback):
        def on_epoch_end(self):
            readings.values += 1

    readings = dde.PointSetBC([[0.5]], [[1.0]])
    with pytest.raises(RuntimeError, match=r"a callback has changed bcs\[0\].values"):
        compiled(problem(conditions=readings)).train(3, callbacks=[Change()])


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
