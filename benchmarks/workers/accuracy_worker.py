"""One run of accuracy.py. It prints the seconds so far and the relative L2 error, line after line.

The clock starts before the problem is made, and stands still while the error is taken. Before that,
one step of a throwaway model loads all that is imported on first use.
"""

import contextlib
import importlib
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
import torch

Array = Any

K = 4 * math.pi
VISCOSITY = 0.01 / math.pi
REYNOLDS = 20


@dataclass(frozen=True)
class Size:
    hidden: list[int]
    activation: str
    interior: int
    boundary: int


@dataclass(frozen=True)
class Problem:
    #: Makes the model with the given package. Without a size, it states only the physics.
    build: Callable[[Any, Size | None], Any]
    truth: Callable[[Array], Array]
    corners: tuple[list[float], list[float]]
    #: DeepXDE's recipe: this size, Adam at a rate of 1e-3, and perhaps L-BFGS.
    published: Size
    adam_steps: int
    has_lbfgs: bool


def waves(module: Any, x: Any, y: Any) -> Any:
    return module.sin(K * x) * module.sin(K * y)


def bumps(module: Any, x: Any, y: Any) -> Any:
    return module.exp(module.sin(4 * math.pi * x) * module.cos(3 * math.pi * y))


def bumps_at(x: Array) -> Array:
    return bumps(torch if torch.is_tensor(x) else np, x[:, :1], x[:, 1:])


def helmholtz(dde: Any, size: Size | None) -> Any:
    def residual(x: Array, u: Array) -> Array:
        laplacian = sum(dde.grad.hessian(u, x, i=axis, j=axis) for axis in (0, 1))
        return laplacian + K**2 * (u + torch.sin(K * x[:, :1]) * torch.sin(K * x[:, 1:]))

    square = dde.geometry.Rectangle([0, 0], [1, 1])
    if size is None:
        return dde.Model(dde.data.PDE(square, residual, dde.DirichletBC(square, 0)), outputs=1)
    net = dde.nn.FNN([2, *size.hidden, 1], size.activation, "Glorot uniform")
    net.apply_output_transform(
        lambda x, y: y * x[:, :1] * x[:, 1:] * (1 - x[:, :1]) * (1 - x[:, 1:])
    )
    data = dde.data.PDE(square, residual, [], size.interior, size.boundary, num_test=4)
    return dde.Model(data, net)


def cole_hopf(points: Array) -> Array:
    """Solves Burgers' equation as a weighted mean of the initial values (trapezoid rule)."""
    s = np.linspace(-12.5, 12.5, 201)
    phase = np.pi * (points[:, :1] - s * np.sqrt(4 * VISCOSITY * points[:, 1:]))
    weights = np.exp(-(s**2) - np.cos(phase) / (2 * np.pi * VISCOSITY))
    return -np.average(np.sin(phase), 1, weights, keepdims=True)


def burgers(dde: Any, size: Size | None) -> Any:
    def residual(x: Array, u: Array) -> Array:
        slopes = dde.grad.jacobian(u, x, 0, 0), dde.grad.jacobian(u, x, 0, 1)
        return slopes[1] + u * slopes[0] - VISCOSITY * dde.grad.hessian(u, x)

    shapes = dde.geometry
    domain = shapes.GeometryXTime(shapes.Interval(-1, 1), shapes.TimeDomain(0, 0.99))
    conditions = [
        dde.icbc.DirichletBC(domain, lambda x: 0, lambda _, on: on),
        dde.icbc.IC(domain, lambda x: -np.sin(np.pi * x[:, :1]), lambda _, on: on),
    ]
    if size is None:
        return dde.Model(dde.data.TimePDE(domain, residual, conditions), outputs=1)
    counts = size.interior, size.boundary, 2 * size.boundary
    net = dde.nn.FNN([2, *size.hidden, 1], size.activation, "Glorot normal")
    return dde.Model(dde.data.TimePDE(domain, residual, conditions, *counts, num_test=4), net)


def wake_of_a_grid(x: Array) -> Array:
    """Returns (u, v, p) of Kovasznay's flow."""
    decay = REYNOLDS / 2 - math.hypot(REYNOLDS / 2, 2 * math.pi)
    wake, phase = np.exp(decay * x[:, 0]), 2 * np.pi * x[:, 1]
    fields = 1 - wake * np.cos(phase), decay / (2 * np.pi) * wake * np.sin(phase), (1 - wake**2) / 2
    return np.stack(fields, 1)


def kovasznay(dde: Any, size: Size | None) -> Any:
    def residual(x: Array, u: Array) -> list[Array]:
        def slope(i: int, axis: int) -> Array:
            return dde.grad.jacobian(u, x, i, axis)

        def momentum(i: int) -> Array:
            laplacian = sum(dde.grad.hessian(u, x, i, axis, axis) for axis in (0, 1))
            convection = u[:, :1] * slope(i, 0) + u[:, 1:2] * slope(i, 1)
            return convection + slope(2, i) - laplacian / REYNOLDS

        return [momentum(0), momentum(1), slope(0, 0) + slope(1, 1)]

    def held(i: int, where: Callable[[Array, bool], bool]) -> Any:
        return dde.icbc.DirichletBC(domain, lambda x: wake_of_a_grid(x)[:, [i]], where, i)

    domain = dde.geometry.Rectangle([-0.5, -0.5], [1, 1.5])
    conditions = [held(i, lambda _, on: on) for i in (0, 1)]
    conditions.append(held(2, lambda x, on: on and math.isclose(x[0], 1, abs_tol=1e-6)))
    if size is None:
        return dde.Model(dde.data.PDE(domain, residual, conditions), outputs=3)
    net = dde.nn.FNN([2, *size.hidden, 3], size.activation, "Glorot normal")
    data = dde.data.PDE(domain, residual, conditions, size.interior, size.boundary, num_test=4)
    return dde.Model(data, net)


PROBLEMS = {
    "helmholtz": Problem(
        helmholtz,
        lambda x: waves(np, x[:, :1], x[:, 1:]),
        ([0, 0], [1, 1]),
        published=Size([150] * 3, "sin", 400, 80),
        adam_steps=5000,
        has_lbfgs=False,
    ),
    "burgers": Problem(
        burgers,
        cole_hopf,
        ([-1, 0], [1, 0.99]),
        published=Size([20] * 3, "tanh", 2540, 80),
        adam_steps=15_000,
        has_lbfgs=True,
    ),
    "kovasznay": Problem(
        kovasznay,
        lambda x: wake_of_a_grid(x)[:, :2],
        ([-0.5, -0.5], [1, 1.5]),
        published=Size([50] * 4, "tanh", 2601, 400),
        adam_steps=30_000,
        has_lbfgs=True,
    ),
}


def truth_of(name: str) -> tuple[Array, Array]:
    """Returns random points, and the solution there. "poisson" is a problem of elements.py."""
    like = PROBLEMS["helmholtz" if name == "poisson" else name]
    points = np.random.default_rng(0).uniform(*like.corners, (10_000, 2))
    return points, bumps_at(points) if name == "poisson" else like.truth(points)


def error_of(found: Array, truth: Array) -> float:
    return float(np.linalg.norm(found[:, : truth.shape[1]] - truth) / np.linalg.norm(truth))


def recorder(dde: Any, name: str, limit: float, answers: TextIO) -> Any:
    """A callback that takes the error whenever the time has grown by a fiftieth, up to `limit`."""
    points, truth = truth_of(name)

    class Recorder(dde.callbacks.Callback):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.start, self.due = time.perf_counter(), 0.0

        def on_epoch_end(self) -> None:
            if time.perf_counter() - self.start >= self.due:
                self.on_train_end()

        def on_train_end(self) -> None:
            seconds = time.perf_counter() - self.start
            print(seconds, error_of(self.model.predict(points), truth), file=answers, flush=True)
            self.start, self.due = time.perf_counter() - seconds, 1.02 * seconds
            if seconds >= limit:
                sys.exit()

    return Recorder()


def from_the_physics(dde: Any, name: str, seed: int, limit: float, answers: TextIO) -> None:
    """Solves anew for ever smaller errors, as a callback would keep `solve` from least squares."""
    points, truth = truth_of(name)
    for digits in range(2, 15):
        dde.config.set_random_seed(seed)
        start = time.perf_counter()
        model = PROBLEMS[name].build(dde, None)
        model.solve(error=10.0**-digits, time_limit=limit, verbose=0)
        print(time.perf_counter() - start, error_of(model.predict(points), truth), file=answers)
        if not model.report.converged:
            return


def main(name: str, contender: str, seed: int, seconds: float) -> None:
    problem = PROBLEMS[name]
    dde = importlib.import_module("deepxde" if contender == "deepxde" else "pinn")
    torch.set_num_threads(1)
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        throwaway = problem.build(dde, problem.published)
        throwaway.compile("adam", lr=1e-3, verbose=0)
        throwaway.train(iterations=1, verbose=0)

        if contender == "physics":
            from_the_physics(dde, name, seed, seconds, answers)
            return
        callbacks = [recorder(dde, name, seconds, answers)]
        dde.config.set_random_seed(seed)
        model = problem.build(dde, problem.published)
        if contender != "deepxde":
            model.solve(time_limit=seconds, callbacks=callbacks, verbose=0)
            return
        quiet = {"callbacks": callbacks, "display_every": 10**9, "verbose": 0}
        model.compile("adam", lr=1e-3, verbose=0)
        model.train(iterations=problem.adam_steps, **quiet)
        if problem.has_lbfgs:
            model.compile("L-BFGS", verbose=0)
            model.train(**quiet)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
