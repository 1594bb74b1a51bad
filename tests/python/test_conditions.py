"""Each term of the loss against its closed form, for u = (x²y, x + 3y) on the unit square."""

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, exactly, losses_of, on_boundary, square

pytestmark = pytest.mark.usefixtures("float64")

T = np.array([0.2, 0.5, 0.9])
EDGES = np.vstack([np.insert(T[:, None], axis, end, 1) for axis in (0, 1) for end in (0, 1)])
INNER = np.array([[0.5, 0.25], [0.75, 0.5]])
SQUARE = square()


def solution(x):
    return torch.cat([x[:, :1] ** 2 * x[:, 1:], x[:, :1] + 3 * x[:, 1:]], 1)


def right(x, flag):
    return flag and x[0] == 1


def slope(x, u, _):
    return dde.grad.jacobian(u, x, 0, 1)


class Squared(dde.icbc.BC):
    def error(self, X, inputs, outputs, beg, end, aux_var=None):
        return self.normal_derivative(X, inputs, outputs, beg, end) ** 2


class Mean:
    def collocation_points(self, X):
        return X[X[:, 0] == 1]

    def error(self, X, inputs, outputs, beg, end, aux_var=None):
        return outputs[beg:end, 0].mean()


class Doubled(dde.PeriodicBC):
    def error(self, *arguments):
        return 2 * super().error(*arguments)


CASES = {
    "dirichlet": (dde.DirichletBC(SQUARE, lambda x: x[:, 1:], right, 1), 1 + 2 * T),
    "by name": (dde.DirichletBC(SQUARE, 2, "top"), T**2 - 2),
    "interior": (dde.DirichletBC(SQUARE, 0, lambda x, _: x[0] == 0.75), [0.75**2 / 2]),
    "neumann": (dde.NeumannBC(SQUARE, lambda _: 1, "bottom"), -(T**2) - 1),
    "robin": (dde.RobinBC(SQUARE, lambda _, u: u[:, 1:], right), 2 * T - 1 - 3 * T),
    "robin with points": (dde.RobinBC(SQUARE, lambda X, _: X[:, 1], right), T),
    "operator": (dde.OperatorBC(SQUARE, slope, "top"), T**2),
    "periodic": (dde.PeriodicBC(SQUARE, 0, right), T),
    "periodic slope": (dde.PeriodicBC(SQUARE, 0, right, 1), 2 * T),
    "interface": (dde.Interface2DBC(SQUARE, lambda x: x[:, 1:] ** 2, "left", "right"), T - T**2),
    "points": (dde.PointSetBC(INNER, [1, 2], 1), [0.25, 0.25]),
    "two components": (dde.PointSetBC(INNER[:1], [[1, 0]], [1, 0]), [0.25, 0.0625]),
    "observed operator": (dde.PointSetOperatorBC(INNER, 1, slope), [0.75, 1 - 0.75**2]),
    "integral": (dde.icbc.IntegralBC(dde.icbc.Integral(SQUARE, lambda x, u: u[:, 1:]), 0.5), [1.5]),
    "subclass": (Squared(SQUARE, right, 0), 4 * T**2),
    "subclass of pairs": (Doubled(SQUARE, 0, right), 2 * T),
    "of all its points": (Mean(), [T.mean()]),
}


def model_with(conditions, pde=None, **options):
    data = dde.data.PDE(SQUARE, pde, conditions, anchors=np.vstack([EDGES, INNER]))
    return compiled(data, exactly(solution, 2, 2), **options)


@pytest.mark.parametrize("engine", ["auto", "autograd"])
@pytest.mark.parametrize("case", CASES)
def test_a_term_is_its_weighted_mean_square(case, engine):
    condition, errors = CASES[case]
    found = losses_of(model_with(condition, loss_weights=[3], engine=engine))
    np.testing.assert_allclose(found, [3 * np.mean(np.square(errors))], rtol=1e-12)


def test_conditions_that_do_not_read_their_numpy_points_are_fused():
    names = ["dirichlet", "neumann", "robin", "operator", "periodic slope", "observed operator"]
    assert model_with([CASES[name][0] for name in names]).engine == "taylor"
    assert model_with(CASES["robin with points"][0]).engine == "mixed"


def test_a_residual_of_two_columns_is_one_term():
    x = np.vstack([EDGES, INNER])
    found = losses_of(model_with([], lambda x, u: [x + 0 * u, u[:, 1]], loss_weights=[2, 1]))
    np.testing.assert_allclose(found, [2 * np.mean(x**2), np.mean((x @ [1, 3]) ** 2)], rtol=1e-12)


def test_an_auxiliary_function_reaches_the_residual_and_an_operator():
    def pde(x, u, known):
        return u[:, 1:] - known

    data = dde.data.PDE(SQUARE, pde, [], 10, auxiliary_var_function=lambda x: x @ [1, 3] - 2)
    model = compiled(data, exactly(solution, 2, 2))
    assert losses_of(model) == pytest.approx([4])
    np.testing.assert_allclose(model.predict(INNER, pde), 2)


def test_an_integral_is_taken_over_a_part_of_the_boundary():
    flux = dde.icbc.Integral(SQUARE, lambda x, u, n: (u * n).sum(1), boundary="top")
    assert model_with([], lambda x, u: u).integrate(flux) == pytest.approx([3.5])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (
            dde.DirichletBC(SQUARE, lambda x: x, on_boundary),
            r"shape \(12, 2\), but needs \(12, 1\)",
        ),
        (dde.DirichletBC(SQUARE, np.nan, on_boundary), "not finite"),
        (dde.DirichletBC(SQUARE, 0, on_boundary, 2), "component 2, but the solution has 2"),
        (dde.NeumannBC(SQUARE, 0, lambda x, _: True), "off the boundary"),
        (dde.PointSetBC(INNER, 0, -1), "component -1"),
        (dde.OperatorBC(SQUARE, lambda x, u, X: X, on_boundary), "must give tensors"),
    ],
)
def test_a_bad_condition_is_refused_at_compile(condition, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model_with(condition)
