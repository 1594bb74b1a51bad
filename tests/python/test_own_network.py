"""Residuals and conditions that call their own network, or read its parameters."""

import copy

import numpy as np
import pytest
import torch

import pinn as dde
from problems import bump, compiled, line, network, problem, weights_of

pytestmark = pytest.mark.usefixtures("float64")


def far_end_tied_to_the_middle(net_of):
    """u″ = 0 with u(0) = 1 and u(1) = u(1/2) + 1, so that u = 1 + 2x."""
    conditions = [
        dde.DirichletBC(line(), 1, "left"),
        dde.OperatorBC(line(), lambda x, u, _: u - net_of()(0.5 * x) - 1, "right"),
    ]
    return dde.data.PDE(line(), lambda x, u: dde.grad.hessian(u, x), conditions)


def test_a_condition_sees_the_weights_that_are_being_trained():
    model = dde.Model(far_end_tied_to_the_middle(lambda: model.net), outputs=1)
    model.solve(error=1e-6, time_limit=300)
    assert model.report.converged
    assert model.predict([1.0]) == pytest.approx(3, abs=1e-5)
    assert {type(weight) for weight in model.net.parameters()} == {torch.nn.Parameter}


def test_a_delay_equation_has_its_series():
    """u′(t) = −u(t / 2) and u(0) = 1 give u = Σ (−t)ⁿ / (n! 2^(n(n − 1)/2))."""
    net, time = network(), dde.geometry.TimeDomain(0, 2)
    data = dde.data.PDE(
        time, lambda t, u: dde.grad.jacobian(u, t) + net(t / 2), dde.IC(time, 1), 30, 2
    )
    model = dde.Model(data, net)
    model.solve(error=1e-4, time_limit=300)
    series = np.cumprod([1, *(-2 / (n + 1) / 2**n for n in range(12))]).sum()
    assert model.predict([2.0]) == pytest.approx(series, abs=1e-4)


@pytest.mark.parametrize("is_listed", [False, True])
def test_an_unknown_that_is_kept_on_the_module_is_trained(is_listed):
    net, x = network(), np.linspace(0, 1, 9)[:, None]
    net.k = torch.nn.Parameter(torch.tensor(1.0))

    def pde(x, u):
        return dde.grad.hessian(u, x) + net.k * torch.sin(np.pi * x)

    model = dde.Model(problem(pde=pde, conditions=dde.PointSetBC(x, bump(x))), net)
    model.compile("gauss-newton", external_trainable_variables=[net.k] * is_listed)
    model.train(60)
    assert net.k.item() == pytest.approx(np.pi**2, rel=1e-3)


def test_the_steps_are_those_of_plain_torch():
    def residual_of(net):
        return lambda x, u: u - net(1 - x) ** 2 + 0.1 * net.linears[0].weight.square().sum()

    net = network()
    twin = copy.deepcopy(net)
    model = compiled(problem(pde=residual_of(net), conditions=[]), net)
    x = torch.tensor(model.data.train_x_all)
    optimizer = torch.optim.Adam(twin.parameters(), 1e-2)
    for _ in range(5):
        optimizer.zero_grad()
        residual_of(twin)(x, twin(x)).square().mean().backward()
        optimizer.step()
    model.train(5)
    np.testing.assert_allclose(weights_of(model), weights_of(dde.Model(None, twin)), atol=1e-10)


def test_asking_for_the_precision_of_the_weights_keeps_a_term_fused():
    net = network()
    data = problem(pde=lambda x, u: u - torch.ones(1, dtype=next(net.parameters()).dtype))
    assert compiled(data, net).engine == "taylor"


def test_a_decomposed_network_cannot_be_called():
    net = dde.nn.Decomposed(network(), dde.geometry.Partition.grid(line(), [2], 0.5))
    with pytest.raises(dde.Unsupported, match="its own decomposed network"):
        compiled(problem(pde=lambda x, u: u - net(x / 2)), net)
