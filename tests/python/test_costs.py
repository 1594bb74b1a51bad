"""What could be needlessly slow or large takes the cheap way. Nothing here is timed."""

import gc
import weakref

import numpy as np
import pytest
import torch

import pinn as dde
from problems import bump, compiled, line, losses_of, network, problem

pytestmark = pytest.mark.usefixtures("float64")


def test_a_large_frozen_network_in_a_residual_is_left_to_autograd():
    def model(width, **options):
        torch.manual_seed(0)
        known = dde.nn.FNN([1, width, width, 1], "tanh", "Glorot normal").requires_grad_(False)
        return compiled(problem(pde=lambda x, u: u - known(x), conditions=[]), net, **options)

    net = network()
    assert (model(3).engine, model(40).engine) == ("taylor", "autograd")
    assert losses_of(model(40, engine="taylor")) == pytest.approx(losses_of(model(40)), rel=1e-12)


@pytest.mark.parametrize("net", [network, lambda: torch.nn.Linear(1, 1)])
def test_an_unfused_operator_gets_blocks_unless_it_mixes_points(net):
    def predicted(function):
        rows = []
        values = model.predict(x, lambda x, u: rows.append(len(x)) or function(u))
        return values, max(rows)

    model, x = dde.Model(problem(), net()), np.linspace(0, 1, 20_000)[:, None]
    u = torch.tensor(model.predict(x))
    for function, rows in [(torch.special.i0, 8192), (lambda u: u + 0 * u.max(), 20_000)]:
        values, most = predicted(function)
        np.testing.assert_allclose(values, function(u), atol=1e-12)
        assert most == rows


class Owner:
    def __init__(self):
        rod, net = line(), network()
        net.apply_output_transform(self.residual)
        conditions = [
            dde.DirichletBC(rod, self.value, self.where, num_points=4),
            dde.PointSetOperatorBC([[0.5]], [[0]], self.residual),
            dde.icbc.IntegralBC(dde.icbc.Integral(rod, self.residual), 1),
        ]
        self.model = compiled(problem(rod, self.residual, conditions, solution=self.value), net)
        self.model.train(2, checkpoints=dde.Checkpoints("job", 1))

    def residual(self, x, u, *_):
        return u - x

    def value(self, x):
        return bump(x)

    def where(self, x, flag):
        return flag


def test_a_model_whose_functions_are_its_owners_methods_is_freed():
    model = weakref.ref(Owner().model)
    gc.collect()
    assert model() is None


def test_a_problem_outlives_its_model():
    data = problem()
    compiled(data).train(1)
    gc.collect()
    data.resample_train_points()
    assert data.num_bcs == [8]
