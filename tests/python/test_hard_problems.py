"""Weights that follow the training, against their papers' formulas; and time marching."""

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, line, network, weights_of

pytestmark = pytest.mark.usefixtures("float64")

ROD = dde.geometry.GeometryXTime(line(), dde.geometry.TimeDomain(0, 1))
WEIGHTS = torch.tensor([1.0, 3.0], dtype=torch.float64)


def heat(x, u):
    return dde.grad.jacobian(u, x, 0, 1) - dde.grad.hessian(u, x) / 5


def cooling():
    return dde.data.TimePDE(ROD, heat, dde.IC(ROD, 1), 30, 0, 7)


def slopes(value, net):
    parts = torch.autograd.grad(value, [*net.parameters()], retain_graph=True, allow_unused=True)
    pairs = zip(parts, net.parameters(), strict=True)
    return torch.cat([(0 * p if part is None else part).flatten() for part, p in pairs])


def expect_path(weighted_loss, **options):
    """Checks six steps of an Adam with no momentum against `weighted_loss`.

    That loss is a function of the step, the residuals, the times and the network.
    """
    data, net = cooling(), network(2)
    model = compiled(
        data, net, lr=1, beta1=0, beta2=0, epsilon=100, loss_weights=WEIGHTS.tolist(), **options
    )
    x = torch.tensor(data.train_x_all, requires_grad=True)
    for step in range(6):
        residuals = heat(x, net(x))[:, 0], net(torch.tensor(data.train_x_bc))[:, 0] - 1
        gradient = slopes(weighted_loss(step, residuals, x[:, 1].detach(), net), net)
        expected = weights_of(model) - (gradient / (gradient.abs() + 100)).detach().numpy()
        history, _ = model.train(1)
        np.testing.assert_allclose(weights_of(model), expected, atol=1e-12, rtol=0)
        plain = WEIGHTS * mean_squares(residuals).detach()
        np.testing.assert_allclose(history.loss_train[-2], plain)


def mean_squares(residuals):
    return torch.stack([r.square().mean() for r in residuals])


@pytest.mark.parametrize("by", ["gradient_norm", "ntk"])
def test_balancing_evens_out_the_pulls_of_the_terms(by):
    factors = torch.ones(2)

    def pull(r, net):
        if by == "ntk":
            return sum(slopes(one, net).square().sum() for one in r) / len(r)
        return slopes(r.square().mean(), net).norm()

    def loss(step, residuals, _, net):
        if step % 2 == 0:
            pulls = torch.stack([pull(r, net) for r in residuals])
            factors.lerp_(pulls.mean() / (pulls + 1e-5 * pulls.mean()), 0.3 if step else 1)
        return (factors * WEIGHTS) @ mean_squares(residuals)

    expect_path(loss, balancing=dde.Balancing(by, period=2, momentum=0.7))


def test_attention_grows_where_the_residual_stays_large():
    factors = torch.ones(37)

    def loss(_, residuals, *__):
        sizes = residuals[0].detach().abs()
        factors.copy_(0.9 * factors + 0.4 * sizes / sizes.max())
        return WEIGHTS @ mean_squares([factors * residuals[0], residuals[1]])

    expect_path(loss, attention=dde.Attention(gamma=0.9, eta=0.4, period=1))


def test_causality_fades_a_slice_by_the_losses_before_it():
    def loss(_, residuals, times, __):
        squares, slices = residuals[0] ** 2, (3 * times).long()
        losses = torch.stack([squares[slices == i].mean() for i in range(3)]).detach()
        factors = torch.stack([torch.exp(-20 * losses[:i].sum()) for i in range(3)])
        return (factors[slices] * squares).mean() + 3 * residuals[1].square().mean()

    expect_path(loss, causality=dde.Causality(epsilon=20, slices=3, period=1))


def test_the_weights_are_in_a_checkpoint():
    def weighted():
        options = dde.Balancing(period=4), dde.Attention(period=2), dde.Causality(period=3)
        names = "balancing", "attention", "causality"
        return compiled(cooling(), **dict(zip(names, options, strict=True)))

    unbroken, resumed = weighted(), weighted()
    unbroken.train(5)
    resumed.restore(unbroken.save("five"))
    for model in (unbroken, resumed):
        model.train(5)
    np.testing.assert_array_equal(weights_of(resumed), weights_of(unbroken))


def test_bad_weighting_is_refused():
    with pytest.raises(ValueError, match="needs a geometry with time"):
        compiled(causality=dde.Causality())
    with pytest.raises(ValueError, match="a period of at least 1"):
        compiled(balancing=dde.Balancing(period=0))


def test_a_pirate_net_starts_as_a_linear_function():
    net = dde.nn.FNN([2, 5, 5, 2, 1], "tanh", wiring="pirate")
    x = torch.rand(9, 2)
    torch.testing.assert_close(net(x), net.linears[-1](x))
    with pytest.raises(ValueError, match="hidden layers in threes"):
        dde.nn.FNN([2, 5, 1], "tanh", wiring="pirate")


def test_marching_follows_an_oscillator_through_five_periods():
    time = dde.geometry.TimeDomain(0, 10 * np.pi)
    at_rest = dde.OperatorBC(time, lambda x, u, _: dde.grad.jacobian(u, x), lambda x, _: x[0] == 0)
    conditions = [dde.IC(time, 1), at_rest]
    data = dde.data.PDE(time, lambda x, u: dde.grad.hessian(u, x) + u, conditions, 60, 2)

    def train(model, _):
        model.compile("gauss-newton")
        model.train(60)

    net = dde.march(data, dde.nn.FNN([1, 12, 1], "sin"), train, windows=8, derivatives=1)
    t = torch.linspace(0, 10 * np.pi, 200)[:, None]
    np.testing.assert_allclose(net(t).detach(), t.cos(), atol=1e-6)


def test_an_integral_goes_to_its_own_window_and_own_points_to_each():
    def mass(geometry, *at):
        return dde.icbc.IntegralBC(dde.icbc.Integral(geometry, lambda x, u: u, at=at), 1, name="m")

    def train(model, window):
        model.compile("adam", lr=1e-3)
        assert ("m" in model.losshistory.loss_names) == (window == 2)
        assert (model.data.train_x_bc[:20, 1] // 0.25 == window).all()

    def march(integral):
        conditions = [dde.DirichletBC(ROD, 0, num_points=20), integral]
        dde.march(dde.data.TimePDE(ROD, lambda x, u: u, conditions, 20), network(2), train)

    march(mass(line(), 0.6))
    with pytest.raises(ValueError, match="spans several windows"):
        march(mass(ROD))
