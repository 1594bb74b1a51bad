"""A network for each subdomain, against the summed function on torch's autograd."""

import h5py
import numpy as np
import pytest
import torch

import pinn as dde
from pinn.geometry import Partition
from problems import bump, compiled, error_of, line, network, problem, square, weights_of

pytestmark = pytest.mark.usefixtures("float64")


def tiny(inputs=2, outputs=1, **options):
    return dde.nn.FNN([inputs, 4, outputs], "tanh", **options)


def test_the_solution_is_the_sum_of_the_networks_times_their_windows():
    net = dde.nn.Decomposed(
        tiny(1), Partition.grid(line(), [2], 0.4), [Partition.grid(line(), [1])]
    )
    net.weights.data.normal_()
    x = np.linspace(0, 1, 41)[:, None]

    def own(number, lower, upper):
        a, b, c, d = np.split(net.weights.detach().numpy().reshape(3, -1)[number], [4, 8, 12])
        return np.tanh((2 * x - lower - upper) / (upper - lower) * a + b) @ c[:, None] + d

    t = np.clip((x - 0.4) / 0.2, 0, 1)
    rise = t**4 * (35 - 84 * t + 70 * t**2 - 20 * t**3)
    expected = (1 - rise) * own(0, 0, 0.6) + rise * own(1, 0.4, 1) + own(2, 0, 1)
    np.testing.assert_allclose(net(torch.tensor(x)).detach(), expected, atol=1e-12)


class Case:
    """Two nonlinear equations with mixed and third derivatives, two conditions and a variable."""

    def __init__(self, partition, form=None, coarse=()):
        form = form or tiny(outputs=2)
        form.apply_output_transform(lambda x, y: y * torch.cos(x) + y**2 / 3)
        self.c, self.net = dde.Variable(0.7), dde.nn.Decomposed(form, partition, coarse)
        self.net.weights.data += 0.1 * torch.randn_like(self.net.weights)
        conditions = [dde.PeriodicBC(square(), 0, "left"), dde.DirichletBC(square(), 1, "top", 1)]
        self.data = dde.data.PDE(square(), self.pde, conditions, 30, 12)

    def pde(self, x, u, c=None):
        c = self.c if c is None else c
        mixed = dde.grad.hessian(u, x, 1, 0, 1)
        first = dde.grad.laplacian(u, x) / 30 + c * u[:, 1:] - x[:, :1]
        return [first, u[:, :1] * mixed / 30 + dde.grad.jacobian(mixed, x, 0, 0) / 900 - c**2]

    def state(self):
        return torch.tensor(np.append(weights_of(self), self.c.item()))

    def residuals(self, flat):
        def u(x):
            return torch.func.functional_call(self.net, {"weights": flat[:-1]}, (x,))

        x = torch.tensor(self.data.train_x_all, requires_grad=True)
        pairs, top = torch.tensor(self.data.train_x_bc).split(self.data.num_bcs)
        gaps = u(pairs)[::2, 0] - u(pairs)[1::2, 0]
        terms = [*self.pde(x, u(x), flat[-1]), gaps, u(top)[:, 1] - 1]
        return torch.cat([r.flatten() / len(r) ** 0.5 for r in terms])

    def step(self, optimizer, **options):
        start, model = self.state(), dde.Model(self.data, self.net)
        model.compile(optimizer, external_trainable_variables=self.c, engine="taylor", **options)
        model.train(1)
        return self.state() - start


CASES = {
    "grid": lambda: Case(Partition.grid(square(), [3, 2], 0.8)),
    "bisection": lambda: Case(Partition.bisection(square(), 5, 1)),
    "coarse": lambda: Case(
        Partition.grid(square(), [3, 1], 0.5), coarse=[Partition.grid(square(), [1, 2], 1)]
    ),
    "gated": lambda: Case(
        Partition.grid(square(), [2, 2], 0.9),
        tiny(outputs=2, wiring="modified", factorization=dde.nn.Factorization()),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_gradient_is_that_of_the_summed_function(name):
    case = CASES[name]()
    flat = case.state().requires_grad_()
    [expected] = torch.autograd.grad(case.residuals(flat).square().sum(), flat)
    # Adam's first step is -lr · g / (|g| + epsilon).
    large = 10 * expected.abs().max().item()
    step = case.step("adam", lr=1, epsilon=large)
    found = -large * step / (1 - step.abs())
    np.testing.assert_allclose(found, expected, atol=1e-12 * large, rtol=0)


@pytest.mark.parametrize("name", CASES)
def test_gauss_newton_by_blocks_takes_the_dense_step(name):
    case = CASES[name]()
    flat = case.state()
    jacobian, r = torch.autograd.functional.jacobian(case.residuals, flat), case.residuals(flat)
    gram = jacobian.T @ jacobian
    shifted = gram + 0.01 * gram.diag().mean() * torch.eye(len(flat))
    expected = -torch.linalg.solve(shifted, jacobian.T @ r.detach())
    found = case.step("gauss-newton", damping=0.01, adaptive=False, corrections=0)
    np.testing.assert_allclose(found, expected, atol=1e-9, rtol=0)


def test_the_interface_terms_are_the_jumps_between_two_planes():
    net = dde.nn.Decomposed(dde.nn.FNN([2, 1], "tanh"), Partition.grid(square(), [2, 1]))
    # On the left 1 + (4x − 1), and on the right 7 + 3 (4x − 3).
    net.weights.data = torch.tensor([1.0, 0, 1, 3, 0, 7])
    ties = dde.data.Interfaces(flux=lambda x, u, n: 5 * (dde.grad.jacobian(u, x) * n).sum(1))
    model = compiled(problem(square(), lambda x, u: u**2, [], interfaces=ties), net)
    history, _ = model.train(0)
    assert history.loss_names == ["pde", "interface value", "interface flux", "interface residual"]
    np.testing.assert_allclose(history.loss_train[0][1:], np.square([2, 5 * 8, 4**2 - 2**2]))


@pytest.mark.parametrize("overlap", [0, 0.5])
def test_a_coefficient_is_found_across_subdomains(overlap):
    c, x = dde.Variable(1.0), np.linspace(0, 1, 9)[:, None]

    def pde(x, u):
        return dde.grad.hessian(u, x) + c * torch.sin(np.pi * x)

    data = problem(pde=pde, conditions=dde.PointSetBC(x, bump(x)), num_domain=120)
    net = dde.nn.Decomposed(dde.nn.FNN([1, 8, 1], "tanh"), Partition.grid(line(), [3], overlap))
    model = compiled(data, net, "gauss-newton", external_trainable_variables=c)
    model.train(100)
    assert c.item() == pytest.approx(np.pi**2, rel=1e-5)
    assert error_of(model) < 1e-5


def test_it_is_saved_drawn_and_written_for_paraview():
    partition = Partition.bisection(square(), 3)
    model = compiled(problem(square()), dde.nn.Decomposed([tiny(), network(2), tiny()], partition))
    model.train(3)
    model.write_results("out")
    model.write_vtk("out/solution.vtkhdf")
    x = square().random_points(50)
    loaded = dde.nn.load("out/model.h5")
    np.testing.assert_array_equal(loaded(torch.tensor(x)).detach(), model.predict(x))
    for source in (model, "out"):
        assert len(dde.plots.points(source).axes[0].patches) == 3
    with h5py.File("out/solution.vtkhdf") as file:
        points, numbers = file["VTKHDF/Points"][:, :2], file["VTKHDF/PointData/subdomain"][:]
    np.testing.assert_array_equal(numbers.ravel(), partition.locate(points))
    other = dde.nn.Decomposed([tiny(), network(2), tiny()], Partition.grid(square(), [3, 1]))
    with pytest.raises(RuntimeError, match="but the model's is"):
        compiled(problem(square()), other).restore("out/model.h5")


def test_what_it_cannot_do_is_refused():
    partition = Partition.grid(square(), [2, 2], 0.5)
    with pytest.raises(ValueError, match="one network or 4, not 2"):
        dde.nn.Decomposed([tiny(), tiny()], partition)
    with pytest.raises(ValueError, match="networks with 2 inputs, not 3"):
        dde.nn.Decomposed(tiny(3), partition)
    net = dde.nn.Decomposed(tiny(), partition)
    for optimizer in ("soap", "ssbroyden"):
        with pytest.raises(ValueError, match="decomposed"):
            compiled(problem(square()), net, optimizer)
    with pytest.raises(ValueError, match="has a batch_size"):
        compiled(problem(square(), batch_size=5), net)
    with pytest.raises(RuntimeError, match="memory_limit"):
        compiled(problem(square()), net, "gauss-newton", memory_limit=10).train(1)


def test_a_script_has_the_same_answer_on_three_ranks(script):
    text = """from problems import *
dde.config.set_default_float("float64")
dde.config.set_random_seed(4)
net = dde.nn.Decomposed(network(2), dde.geometry.Partition.bisection(square(), 5, 0.5))
model = compiled(problem(square(), num_domain=60), net)
model.train(20, callbacks=[dde.callbacks.ModelCheckpoint("kept", period=10)])
model.restore(model.save("last"))
model.write_results("out")
if dde.config.rank == 0:
    np.save(f"{dde.config.world_size}.npy", model.predict(square().uniform_points(25)))
"""
    for ranks in (None, 3):
        script(text, ranks)
    np.testing.assert_allclose(np.load("3.npy"), np.load("1.npy"), atol=1e-10)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("partitions.0.cuts", [[7, 0.5, 0, 1]], "does not fit"),
        ("partitions.0.cuts", [[0, np.nan, 0, 1]], "does not fit"),
        ("partitions.0.cuts", [[0, 0.5, 0, 2**40]], "does not fit"),
        ("partitions.0.cuts", [[0, 0.5, 0]], "without its 4 columns"),
        ("partitions.0.bounds", [[0, 1]], "networks with 1 inputs"),
        ("parameters", [1.0], "does not fit"),
    ],
)
def test_a_damaged_file_is_refused(name, value, cause):
    net = dde.nn.Decomposed(tiny(), Partition.grid(square(), [2, 1]))
    model = compiled(problem(square()), net)
    model.train(0)
    model.write_results("out")
    with h5py.File("out/model.h5", "r+") as file:
        del file[name]
        file[name] = value
    with pytest.raises(RuntimeError, match=cause):
        dde.nn.load("out/model.h5")
