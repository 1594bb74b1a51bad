"""A run that is stopped and resumed leaves all that the unbroken run does."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

import pinn as dde
from pinn import callbacks
from problems import bump, compiled, inverse, line, network, on_boundary, problem, weights_of

pytestmark = pytest.mark.usefixtures("float64")


class Crash(callbacks.Callback):
    def __init__(self, step):
        self.step = step

    def on_epoch_end(self):
        if self.model.train_state.step == self.step:
            raise MemoryError


class Reweigh(callbacks.Callback):
    def on_epoch_begin(self):
        if self.model.train_state.step % 6 == 0:
            self.model.loss_weights = [1, 2 * self.model.loss_weights[1]]


class Count(callbacks.Callback):
    steps = 0

    def on_epoch_end(self):
        self.steps += 1

    def on_checkpoint(self):
        return {"steps": self.steps}

    def on_resume(self, saved):
        self.steps = saved["steps"].item()


def all_that_a_run_leaves(folder, crash_at=None, patience=100):
    dde.config.set_random_seed(1)
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    c, count = dde.Variable(1.0), Count()
    options = {"metrics": ["l2 relative error"], "loss_weights": [1, 1], "lr": 0.1}
    model = compiled(inverse(c), external_trainable_variables=c, **options)
    hooks = [
        Reweigh(),
        count,
        callbacks.PDEPointResampler(7),
        callbacks.VariableValue(c, 4, folder / "c.dat", 12),
        callbacks.FirstDerivative([[0.5]], period=9, filename=folder / "slope.dat", precision=12),
        callbacks.ModelCheckpoint(folder / "best", save_better_only=True, period=5),
        callbacks.EarlyStopping(1e9, patience),
        Crash(crash_at),
    ]
    checkpoints = dde.Checkpoints(folder / "job", 6, resume=True)
    history, state = model.train(35, display_every=10, callbacks=hooks, checkpoints=checkpoints)
    model.compile("adam", external_trainable_variables=c, **options)
    later = dde.Checkpoints(folder / "later", 5, resume=True)
    model.train(10, display_every=10, callbacks=[hooks[3], hooks[-1]], checkpoints=later)
    return {
        "weights": weights_of(model),
        "history": vars(history),
        "best": [state.best_step, state.best_loss_train, state.best_metrics, state.best_y],
        "texts": [(folder / name).read_text() for name in ("c.dat", "slope.dat")],
        "files": sorted(str(path.relative_to(folder)) for path in folder.rglob("*")),
        "count": count.steps,
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("crashes", "patience"),
    [([3], 100), ([17], 100), ([14, 33], 100), ([43], 100), ([17], 20), ([29], 20)],
)
def test_with_callbacks_of_every_kind(crashes, patience):
    for step in crashes:
        with pytest.raises(MemoryError):
            all_that_a_run_leaves("broken", step, patience)
    resumed, unbroken = (
        all_that_a_run_leaves(name, None, patience) for name in ("broken", "whole")
    )
    np.testing.assert_equal(resumed, unbroken)
    assert unbroken["history"]["steps"][-1] == (45 if patience == 100 else 31)


def run(value=0.0, where=on_boundary, source=1.0, how="train"):
    dde.config.set_random_seed(1)
    data = problem(
        pde=lambda x, u: dde.grad.hessian(u, x) + source,
        conditions=dde.DirichletBC(line(), lambda x: value + bump(x), where),
    )
    model, checkpoints = compiled(data), dde.Checkpoints("job", 2, resume=True)
    if how == "train":
        model.train(4, checkpoints=checkpoints)
    else:
        model.solve(stages=[dde.Stage("gauss-newton", 4)], checkpoints=checkpoints)


@pytest.mark.parametrize("how", ["train", "solve"])
@pytest.mark.parametrize(
    "change", [{"value": 0.1}, {"where": lambda x, flag: flag and x[0] < 0.5}, {"source": 1.1}]
)
def test_a_changed_problem_gets_a_warning(change, how):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "the problem has changed")
        run(how=how)
        run(how=how)
    with pytest.warns(RuntimeWarning, match="the problem has changed since job/checkpoint"):
        run(how=how, **change)


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("saved_frozen", [False, True])
def test_a_file_fits_whether_or_not_a_layer_is_frozen(saved_frozen, is_compiled):
    def start(is_frozen):
        net, c = network(), dde.Variable(1.0, name="c")
        net.linears[0].requires_grad_(not is_frozen)
        return dde.Model(inverse(c), net), c

    first, trained = start(saved_frozen)
    first.compile("adam", lr=0.01, external_trainable_variables=trained)
    first.train(3)
    second, c = start(not saved_frozen)
    if not is_compiled:
        second.restore(first.save("m"))
    second.compile("adam", lr=0.01, external_trainable_variables=c)
    if is_compiled:
        second.restore(first.save("m"))
    np.testing.assert_array_equal(
        [*weights_of(second), c.item()], [*weights_of(first), trained.item()]
    )
    assert second.train(2)[1].step == 5
    assert torch.equal(second.net.linears[0].weight, first.net.linears[0].weight) != saved_frozen


def test_a_run_keeps_the_sobol_points_that_it_had():
    def restored(path):
        cube = dde.geometry.Hypercube([0] * 20, [1] * 20)
        data = dde.data.PDE(cube, lambda x, u: u - x.sum(1, keepdim=True), [], 8, 0, "Sobol")
        model = dde.Model(data, dde.nn.FNN([20, 2, 1], "tanh"))
        model.compile("adam", lr=0.01)
        if path:
            model.restore(path)
        return model

    dde.config.set_random_seed(0)
    early = restored(Path(__file__).parents[1] / "data/checkpoint-v1-sobol.h5")
    assert early.train(2)[1].loss_train[0] == pytest.approx(106.49631831671766, rel=1e-12)
    again = restored(early.save("early"))
    assert again.data.train_x[5, 16:].tolist() == [0.375, 0.875, 0.625, 0.875]
    published = torch.quasirandom.SobolEngine(20).draw(9)[1:]
    np.testing.assert_array_equal(restored(restored(None).save("new")).data.train_x, published)
