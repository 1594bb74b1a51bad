"""Each optimiser against a dense version of its textbook form, on torch's autograd."""

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, error_of, inverse, network, problem, square, weights_of

pytestmark = pytest.mark.usefixtures("float64")

WEIGHTS = [1, 2, 3, 0.5]


class Case:
    """Two equations, a periodic condition, a boundary value and a variable."""

    def __init__(self, layers=(2, 4, 2), engine="auto", **form):
        self.c, self.engine = dde.Variable(0.7), engine
        self.net = dde.nn.PFNN(layers, "tanh", **form)
        shape = square()
        conditions = [dde.PeriodicBC(shape, 0, "left"), dde.DirichletBC(shape, 1, "top", 1)]
        self.data = dde.data.PDE(shape, self.pde, conditions, 9, 8)
        self.start = torch.tensor(self.state())

    def pde(self, x, u, c=None):
        c = self.c if c is None else c
        return [dde.grad.laplacian(u, x) + c * u[:, 1:] - x[:, :1], u[:, :1] * u[:, 1:] - c**2]

    def state(self):
        return np.append(weights_of(self), self.c.item())

    def path(self, optimizer, steps=10, **options):
        model = dde.Model(self.data, self.net)
        model.compile(
            optimizer,
            loss_weights=WEIGHTS,
            external_trainable_variables=self.c,
            engine=self.engine,
            **options,
        )
        path = [self.start]
        for _ in range(steps):
            model.train(1)
            path.append(torch.tensor(self.state()))
        return path

    def pieces(self, flat):
        named = dict(self.net.named_parameters())
        parts = flat[:-1].split([p.numel() for p in named.values()])
        return {
            name: part.view(p.shape) for (name, p), part in zip(named.items(), parts, strict=True)
        }

    def residuals(self, flat):
        def u(x):
            return torch.func.functional_call(self.net, self.pieces(flat), (x,))

        x = torch.tensor(self.data.train_x_all, requires_grad=True)
        pairs, top = torch.tensor(self.data.train_x_bc).split(self.data.num_bcs)
        terms = [
            *self.pde(x, u(x), flat[-1]),
            u(pairs)[::2, 0] - u(pairs)[1::2, 0],
            u(top)[:, 1] - 1,
        ]
        return torch.cat(
            [(w / len(r)) ** 0.5 * r.flatten() for w, r in zip(WEIGHTS, terms, strict=True)]
        )

    def gradient(self, flat):
        flat = flat.clone().requires_grad_()
        return torch.autograd.grad(self.residuals(flat).square().sum(), flat)[0]


@pytest.mark.parametrize(
    ("layers", "engine", "options"),
    [
        pytest.param((2, 4, 2), "auto", {}, id="by parameters"),
        pytest.param((2, 4, 2), "auto", {"corrections": 0}, id="straight"),
        pytest.param((2, 6, [5, 4], [3, 3], 2), "auto", {}, id="by rows"),
        # Here the corrections diverge, and a second one would magnify the rounding.
        pytest.param((2, 260, 260, 2), "auto", {"corrections": 1}, id="by factors"),
        pytest.param((2, 8, 8, 2), "auto", {"memory_limit": 0}, id="without a matrix"),
        pytest.param((2, 8, 8, 2), "autograd", {}, id="on autograd"),
    ],
)
def test_gauss_newton_solves_the_damped_normal_equations(layers, engine, options):
    expect_gauss_newton(Case(layers, engine), {"corrections": 2} | options)


@pytest.mark.parametrize("wiring", ["plain", "modified", "pirate"])
@pytest.mark.parametrize("width", [2, 150])
def test_gauss_newton_takes_gated_and_factorised_networks(wiring, width):
    form = {"wiring": wiring, "factorization": dde.nn.Factorization()}
    layers = (2, width, width, 2 if wiring == "pirate" else width, 2)
    expect_gauss_newton(Case(layers, "taylor", **form), {"corrections": 0})


def expect_gauss_newton(case, options):
    path = case.path(
        "gauss-newton", 10 if len(case.start) < 999 else 1, damping=0.3, adaptive=False, **options
    )
    flat = case.start
    for found in path[1:]:
        jacobian, r = torch.autograd.functional.jacobian(case.residuals, flat), case.residuals(flat)
        left, values, right = torch.linalg.svd(jacobian, full_matrices=False)
        shift = 0.3 * jacobian.square().sum() / len(flat)
        inverse = -right.T * (values / (values**2 + shift)) @ left.T
        step = inverse @ r.detach()
        for _ in range(options["corrections"]):
            step = inverse @ (case.residuals(flat + step).detach() - jacobian @ step)
        flat = flat + step
        np.testing.assert_allclose(found, flat, atol=1e-8, rtol=0)


@pytest.mark.parametrize("name", ["ssbfgs", "ssbroyden"])
def test_the_self_scaled_methods_step_along_their_dense_update(name):
    case = Case()
    path, n = case.path(name), len(case.start)
    slopes, inverse = [case.gradient(flat) for flat in path], None
    for k in range(10):
        s, y = path[k + 1] - path[k], slopes[k + 1] - slopes[k]
        if inverse is None:
            inverse = torch.eye(n) * (s @ y) / (y @ y)
        direction = -inverse @ slopes[k]
        np.testing.assert_allclose(s / s.norm(), direction / direction.norm(), atol=1e-8)
        u = inverse @ y
        b, h = s @ torch.linalg.solve(inverse, s) / (s @ y), y @ u / (s @ y)
        tau, phi, a = min(1, 1 / b), 1, b * h - 1
        if name == "ssbroyden":
            rho = min(1, h * (1 - (a / (1 + a)) ** 0.5))
            theta = max((rho - 1) / a, min(1 / rho, (1 - b) / b))
            sigma = 1 + a * theta
            root = sigma ** (1 / (1 - n))
            tau = tau * min(root, 1 / theta) if theta > 0 else min(tau * root, sigma)
            phi = (1 - theta) / sigma
        v = (y @ u) ** 0.5 * (s / (s @ y) - u / (y @ u))
        inverse = (inverse - u.outer(u) / (y @ u) + phi * v.outer(v)) / tau + s.outer(s) / (s @ y)


def test_soap_is_adam_in_the_bases_of_each_matrix():
    case = Case()
    path = case.path("soap", lr=0.01, warmup=0, beta1=0.9, beta2=0.95)
    flat, memory = case.start.clone(), {}
    for step, found in enumerate(path[1:], 1):
        gradient = case.gradient(flat)
        slopes = case.pieces(gradient) | {"c": gradient[-1:]}
        for name, values in (case.pieces(flat) | {"c": flat[-1:]}).items():
            g = slopes[name].view(len(values), -1)
            fresh = [0 * g, 0 * g, [0, 0], [torch.eye(size) for size in g.shape]]
            mean, squares, covariances, bases = memory.setdefault(name, fresh)
            mean += 0.1 * (g - mean)
            squares += 0.05 * ((bases[0].T @ g @ bases[1]) ** 2 - squares)
            spread = (squares / (1 - 0.95**step)).sqrt() + 1e-8
            change = bases[0] @ (bases[0].T @ mean @ bases[1] / spread) @ bases[1].T
            values -= 0.01 / (1 - 0.9**step) * change.view(values.shape)
            for axis, side in enumerate([g, g.T] if values.dim() == 2 else []):
                covariance = covariances[axis] = 0.95 * covariances[axis] + 0.05 * side @ side.T
                if step % 2 == 0:
                    ridged = covariance + 1e-6 * covariance.trace() * torch.eye(len(side))
                    order = (bases[axis].T @ ridged @ bases[axis]).diag().argsort(descending=True)
                    bases[axis] = torch.linalg.qr(ridged @ bases[axis][:, order]).Q
                    squares.copy_(squares.index_select(axis, order))
        np.testing.assert_allclose(found, flat, atol=1e-8, rtol=0)


def test_gauss_newton_finds_a_coefficient_or_its_bound():
    for top, expected in [(100, np.pi**2), (9, 9)]:
        c = dde.Variable(1.0, bounds=(0, top))
        compiled(inverse(c), optimizer="gauss-newton", external_trainable_variables=c).train(80)
        assert c.item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-7), ("float32", 1e-3)])
def test_solve_reaches_its_tolerance_without_the_solution(precision, tolerance):
    dde.config.set_default_float(precision)
    model = dde.Model(problem(num_domain=100, solution=None), network())
    _, state = model.solve(tolerance)
    assert state.stop == "the residual is within its tolerance"
    assert state.held_out_loss <= tolerance**2
    assert error_of(model) < 10 * tolerance


def test_solve_runs_the_stages_that_it_is_given(capsys):
    model = compiled()
    history, _ = model.solve(stages=[dde.Stage("adam", 30, lr=1e-2), dde.Stage("ssbroyden", 200)])
    log = capsys.readouterr().out
    assert log.index("training with Adam") < log.index("training with SSBroyden")
    assert (history.steps[:2], history.steps[-1]) == ([0, 30], 230)
    assert len(set(history.steps)) == len(history.steps) == len(history.loss_train)
    assert error_of(model) < 1e-3


def test_solve_warns_of_overfitting(capsys):
    compiled(problem(num_domain=3, num_boundary=2)).solve(stages=[dde.Stage("gauss-newton", 30)])
    assert "so it needs more of them" in capsys.readouterr().out
