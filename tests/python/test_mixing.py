"""Terms that mix points, read memory or meet the edge of a domain act as in plain torch."""

import copy

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, losses_of, network, problem, weights_of

pytestmark = pytest.mark.usefixtures("float64")


def first_rows(u):
    weights = torch.ones_like(u)
    weights[:20] = 30
    return weights * u


def last_rows(u):
    weights = torch.ones_like(u)
    weights[1200:] = 30
    return weights * u


def narrow_source(x):
    return torch.tensor([[1e3 * (abs(row[0] - 0.4) < 4e-4)] for row in x.tolist()])


STATE = {"factor": 0.0, "table": torch.zeros(2)}


class Advance(dde.callbacks.Callback):
    """Changes what residuals capture."""

    def on_train_begin(self):
        STATE["factor"] = 0.0
        STATE["table"].zero_()

    def on_epoch_end(self):
        STATE["factor"] += 0.75
        STATE["table"] += 1


#: Each gets the points, the solution, a variable that starts at 0, and the network.
PARTS = {
    "mean": lambda x, u, c, net: c * u.mean(),
    "largest": lambda x, u, c, net: c * torch.special.i0(u).max(),
    "neighbour": lambda x, u, c, net: c * u.roll(1, 0),
    "running sum": lambda x, u, c, net: 1e-3 * c * u.cumsum(0),
    "first rows": lambda x, u, c, net: first_rows(u),
    "last rows": lambda x, u, c, net: last_rows(u),
    "list": lambda x, u, c, net: narrow_source(x),
    "data": lambda x, u, c, net: c * u.data,
    "detached x": lambda x, u, c, net: u * torch.sin(3 * x.detach()[:, :1]),
    "detached u": lambda x, u, c, net: c * u.detach()[:, :1],
    "detached slope": lambda x, u, c, net: dde.grad.jacobian(u * x.detach().view(-1, 1), x),
    "state": lambda x, u, c, net: STATE["factor"] * u + STATE["table"][0] * x,
    "branch": lambda x, u, c, net: u.square() if STATE["factor"] > 1 else x,
    "mirror": lambda x, u, c, net: net(1 - x),
    "root": lambda x, u, c, net: torch.sqrt(torch.relu(u - x + 0.5)),
    "power": lambda x, u, c, net: torch.clamp(u - x + 0.5, min=0) ** (2 / 3),
    "arc": lambda x, u, c, net: torch.asin(torch.clamp(u + 2 * x, -1, 1)),
}


def distance_from_torch(names):
    def residual_of(c, net):
        return lambda x, u: u - x + c + sum(PARTS[name](x, u, c, net) for name in names)

    dde.config.set_default_float("float64")
    dde.config.set_random_seed(1)
    net, c, own = network(), dde.Variable(0.0), torch.zeros((), requires_grad=True)
    twin, data = (
        copy.deepcopy(net),
        problem(pde=residual_of(c, net), conditions=[], num_domain=1500),
    )
    model = compiled(data, net, external_trainable_variables=c, verbose=0)
    x = torch.tensor(data.train_x_all, requires_grad=True)
    advance = Advance()
    advance.on_train_begin()
    optimizer = torch.optim.Adam([*twin.parameters(), own], 1e-2)
    for _ in range(4):
        optimizer.zero_grad()
        residual_of(own, twin)(x, twin(x)).square().mean().backward()
        optimizer.step()
        advance.on_epoch_end()
    model.train(4, callbacks=[advance], verbose=0)
    gaps = weights_of(model) - weights_of(dde.Model(None, twin)), c.item() - own.item()
    return np.abs(np.hstack(gaps)).max()


@pytest.mark.parametrize("name", PARTS)
def test_each_kind_trains_as_in_plain_torch(name):
    assert distance_from_torch([name]) < 1e-9


def test_random_sums_of_them_do_so_on_one_rank_and_on_three(script):
    text = """from test_mixing import *
random = np.random.default_rng(0)
for _ in range(12):
    names = random.choice([*PARTS], 3)
    assert distance_from_torch(names) < 1e-9, names
"""
    for ranks in (None, 3):
        script(text, ranks)


def test_a_known_function_of_detached_points_stays_fused():
    data = problem(pde=lambda x, u: PARTS["detached x"](x, dde.grad.hessian(u, x), 0, None))
    assert compiled(data).engine == "taylor"


@pytest.mark.parametrize("name", ["root", "power", "arc"])
def test_the_edge_of_a_domain_stays_fused_and_finite(name):
    def pde(x, u):
        return dde.grad.jacobian(PARTS[name](x, u, 0, None), x)

    net = network()
    fused, plain = (compiled(problem(pde=pde), net, engine=e) for e in ("taylor", "autograd"))
    np.testing.assert_allclose(losses_of(fused), losses_of(plain), rtol=1e-9, equal_nan=False)
