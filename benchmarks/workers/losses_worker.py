"""Compares each term of the loss with DeepXDE's, for every kind of condition, in float64."""

import sys
from typing import Any

import deepxde
import numpy as np
import torch

import pinn

TOLERANCE = 1e-10
RANDOM = np.random.default_rng(5)
TICKS = np.linspace(0.1, 0.9, 5)
INTERIOR = RANDOM.uniform(0.05, 0.95, (40, 2))
EDGES = np.vstack([np.insert(TICKS[:, None], axis, end, 1) for axis in (0, 1) for end in (0, 1)])
OBSERVED = RANDOM.normal(size=(40, 2))


def at(axis: int, value: float) -> Any:
    return lambda x, flag: flag and np.isclose(x[axis], value)


def wave(x: Any) -> Any:
    return np.sin(3 * x[:, :1]) + x[:, 1:]


def steady(dde: Any) -> tuple[Any, list[str]]:
    square, icbc, grad = dde.geometry.Rectangle([0, 0], [1, 1]), dde.icbc, dde.grad

    def pde(x: Any, y: Any, known: Any) -> Any:
        laplacian = grad.hessian(y, x, 0, 0, 0) + grad.hessian(y, x, 0, 1, 1)
        return [laplacian - known * y[:, 1:], grad.hessian(y, x, 1, 0, 1), y * y]

    def flux(x: Any, y: Any, points: Any) -> Any:
        return grad.jacobian(y, x, 1, 0) * torch.as_tensor(points[:, 1:]) - y[:, :1]

    conditions = {
        "DirichletBC": icbc.DirichletBC(square, wave, lambda _, flag: flag, component=1),
        "DirichletBC, a number": icbc.DirichletBC(square, lambda _: 2, at(0, 0)),
        "NeumannBC": icbc.NeumannBC(square, wave, lambda _, flag: flag),
        "RobinBC": icbc.RobinBC(square, lambda _, y: y[:, :1] * y[:, 1:], at(1, 1), 1),
        "OperatorBC": icbc.OperatorBC(square, flux, at(0, 1)),
        "PeriodicBC": icbc.PeriodicBC(square, 0, at(0, 0)),
        "PeriodicBC, slope": icbc.PeriodicBC(square, 1, at(1, 1), 1, 1),
        "PointSetBC": icbc.PointSetBC(INTERIOR, OBSERVED[:, :1], 1),
        "PointSetBC, a list": icbc.PointSetBC(INTERIOR, OBSERVED, [1, 0]),
        "PointSetOperatorBC": icbc.PointSetOperatorBC(INTERIOR, OBSERVED[:, :1], flux),
        "Interface2DBC": icbc.Interface2DBC(square, wave, at(0, 0), at(0, 1)),
        "Interface2DBC, tangent": icbc.Interface2DBC(square, wave, at(1, 0), at(1, 1), "tangent"),
    }
    anchors = np.vstack([EDGES, INTERIOR])
    data = dde.data.PDE(
        square, pde, [*conditions.values()], anchors=anchors, auxiliary_var_function=wave
    )
    return data, ["Laplacian", "mixed derivative", "two columns", *conditions]


def unsteady(dde: Any) -> tuple[Any, list[str]]:
    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(0, 1), dde.geometry.TimeDomain(0, 1))
    conditions = {
        "IC": dde.icbc.IC(domain, wave, lambda _, flag: flag, 1),
        "NeumannBC in time": dde.icbc.NeumannBC(domain, wave, lambda _, flag: flag),
        "OperatorBC at t = 0": dde.icbc.OperatorBC(
            domain, lambda x, y, _: dde.grad.jacobian(y, x, 0, 1), lambda x, _: x[1] == 0
        ),
    }

    def heat(x: Any, y: Any) -> Any:
        return dde.grad.jacobian(y, x, 0, 1) - dde.grad.hessian(y, x, 0)

    data = dde.data.TimePDE(
        domain, heat, [*conditions.values()], anchors=np.vstack([EDGES, INTERIOR])
    )
    return data, ["heat", *conditions]


def losses(dde: Any, problem: Any, weights: Any, **options: str) -> dict[str, float]:
    data, names = problem(dde)
    net = dde.nn.FNN([2, 12, 12, 2], "tanh", "Glorot normal")
    net.load_state_dict(weights)
    net.apply_output_transform(lambda x, y: y * (1 + x[:, :1]))
    model = dde.Model(data, net)
    model.compile(
        "adam", 1e-3, loss_weights=[1.5 + i for i in range(len(names))], verbose=0, **options
    )
    return dict(zip(names, model.train(0, verbose=0)[0].loss_train[0], strict=True))


def main() -> None:
    for package in (deepxde, pinn):
        package.config.set_default_float("float64")
    weights = pinn.nn.FNN([2, 12, 12, 2], "tanh", "Glorot normal").state_dict()
    weights = {name: values + 0.1 * torch.randn_like(values) for name, values in weights.items()}
    worst = 0.0
    for problem in (steady, unsteady):
        theirs = losses(deepxde, problem, weights)
        ours = [losses(pinn, problem, weights, engine=engine) for engine in ("auto", "autograd")]
        for name, loss in theirs.items():
            gap = max(abs(one[name] / loss - 1) for one in ours)
            worst = float(np.max([worst, gap]))
            print(f"{name:24} {loss:.12e}  relative difference {gap:.1e}")
    sys.exit(0 if worst <= TOLERANCE else f"a term differs by {worst:.1e}")


if __name__ == "__main__":
    main()
