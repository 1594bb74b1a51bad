"""One run of accuracy.py on jinns, in float64. It prints what accuracy_worker.py prints.

The clock stands still while JAX compiles, which favours jinns. Errors are taken afterwards.
"""

import contextlib
import itertools
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import jinns
import jinns.validation
import numpy as np
import optax

from .accuracy_worker import REYNOLDS, VISCOSITY, Array, K, Size, error_of, truth_of

jax.config.update("jax_enable_x64", True)


class Stage(NamedTuple):
    optimizer: str
    steps: int = 10**6
    #: The natural gradient's regularisation.
    ridge: float = 0


@dataclass(frozen=True)
class Recipe:
    #: Returns the loss and the points, for a network and its parameters.
    state: Callable[[Any, Any, dict[str, Any]], tuple[Any, Any]]
    kind: str
    size: Size
    stages: list[Stage]
    outputs: int = 1
    transform: Callable[[Array, Array, Any], Array] | None = None


def along(u: Callable[[Array], Array], x: Array, axis: int) -> tuple[Array, Array]:
    """Returns the first and second derivatives along an axis, in forward mode."""
    unit = jnp.eye(2)[axis]
    first, second = jax.jvp(lambda y: jax.jvp(u, (y,), (unit,))[1], (x,), (unit,))
    return first, second


class Helmholtz(jinns.loss.PDEStatio):  # type: ignore[misc]
    def equation(self, x: Array, u: Any, params: Any) -> Array:
        laplacian = sum(along(lambda y: u(y, params), x, axis)[1] for axis in (0, 1))
        return laplacian + K**2 * (u(x, params) + jnp.sin(K * x).prod())


class Burgers(jinns.loss.PDENonStatio):  # type: ignore[misc]
    def equation(self, t_x: Array, u: Any, params: Any) -> Array:
        rate = along(lambda y: u(y, params), t_x, 0)[0]
        slope, curvature = along(lambda y: u(y, params), t_x, 1)
        return rate + u(t_x, params) * slope - VISCOSITY * curvature


class NavierStokes(jinns.loss.PDEStatio):  # type: ignore[misc]
    def equation(self, x: Array, u: Any, params: Any) -> Array:
        (dx, dxx), (dy, dyy) = (along(lambda y: u(y, params), x, axis) for axis in (0, 1))
        flow = u(x, params)
        momentum = flow[0] * dx + flow[1] * dy - (dxx + dyy) / REYNOLDS
        return jnp.stack([momentum[0] + dx[2], momentum[1] + dy[2], dx[0] + dy[1]])


class Wake(jinns.loss.BoundaryConditionAbstract):  # type: ignore[misc]
    """Holds the velocity on all four sides, and the pressure on the second, which is the outlet."""

    def equation_u(self, sides: Array, u: Any, params: Any) -> tuple[Array, ...]:
        return tuple(u(x, params)[: 3 if i == 1 else 2] for i, x in enumerate(sides.T))

    def equation_f(self, sides: Array, params: Any, gridify: bool = False) -> tuple[Array, ...]:
        decay = REYNOLDS / 2 - math.hypot(REYNOLDS / 2, 2 * math.pi)
        wake, phase = jnp.exp(decay * sides[0]), 2 * jnp.pi * sides[1]
        across = decay / (2 * jnp.pi) * wake * jnp.sin(phase)
        fields = jnp.stack([1 - wake * jnp.cos(phase), across, (1 - wake**2) / 2], 1)
        return tuple(side[: 3 if i == 1 else 2] for i, side in enumerate(fields))


def helmholtz(u: Any, params: Any, counts: dict[str, Any]) -> tuple[Any, Any]:
    points = jinns.data.CubicMeshPDEStatio(dim=2, min_pts=(0, 0), max_pts=(1, 1), **counts)
    weights = jinns.loss.LossWeightsPDEStatio(dyn_loss=1)
    loss = jinns.loss.LossPDEStatio(
        u=u, dynamic_loss=Helmholtz(), loss_weights=weights, params=params
    )
    return loss, points


def burgers(u: Any, params: Any, counts: dict[str, Any]) -> tuple[Any, Any]:
    points = jinns.data.CubicMeshPDENonStatio(
        dim=1, min_pts=(-1,), max_pts=(1,), tmin=0, tmax=0.99, ni=2 * counts["nb"], **counts
    )
    loss = jinns.loss.LossPDENonStatio(
        u=u,
        dynamic_loss=Burgers(),
        boundary_condition=jinns.loss.Dirichlet(),
        initial_condition_fun=lambda x: -jnp.sin(jnp.pi * x),
        loss_weights=jinns.loss.LossWeightsPDENonStatio(
            dyn_loss=1, boundary_loss=1, initial_condition=1
        ),
        params=params,
    )
    return loss, points


def kovasznay(u: Any, params: Any, counts: dict[str, Any]) -> tuple[Any, Any]:
    points = jinns.data.CubicMeshPDEStatio(dim=2, min_pts=(-0.5, -0.5), max_pts=(1, 1.5), **counts)
    weights = jinns.loss.LossWeightsPDEStatio(dyn_loss=1, boundary_loss=1)
    loss = jinns.loss.LossPDEStatio(
        u=u,
        dynamic_loss=NavierStokes(),
        boundary_condition=Wake(),
        loss_weights=weights,
        params=params,
    )
    return loss, points


def on_the_square(x: Array, y: Array, _: Any) -> Array:
    return y * (x * (1 - x)).prod()


#: Each is the best of eight or nine that were tried with seed 1. A smaller ridge stalls the search.
RECIPES = {
    "helmholtz": Recipe(
        helmholtz,
        "PDEStatio",
        Size([24] * 2, "sin", 1000, 0),
        [Stage("natural", ridge=1e-5)],
        transform=on_the_square,
    ),
    "burgers": Recipe(
        burgers, "PDENonStatio", Size([12] * 3, "tanh", 5000, 100), [Stage("ssbroyden")]
    ),
    "kovasznay": Recipe(
        kovasznay,
        "PDEStatio",
        Size([24] * 2, "tanh", 600, 200),
        [Stage("natural", 60, ridge=1e-5), Stage("ssbroyden")],
        outputs=3,
    ),
}


class Stopwatch:
    """Keeps the weights whenever the time has grown by a fiftieth, up to `limit`."""

    def __init__(self, name: str, u: Any, limit: float) -> None:
        points, self.truth = truth_of(name)
        self.points = points[:, ::-1] if RECIPES[name].kind == "PDENonStatio" else points
        self.predict = jax.jit(jax.vmap(u, (0, None)))
        self.limit, self.seconds, self.due = limit, 0.0, 0.0
        self.last: float | None = None
        self.taken: list[tuple[float, Any]] = []

    def look(self, params: Any) -> Array:
        """Returns whether the time is up. The first look after a pause starts the clock."""
        self.seconds += 0 if self.last is None else time.perf_counter() - self.last
        if self.seconds > self.due or self.seconds >= self.limit:
            self.taken.append((self.seconds, jax.tree.map(np.array, params)))
            self.due = 1.02 * self.seconds
        self.last = time.perf_counter()
        return np.bool_(self.seconds >= self.limit)

    def report(self) -> None:
        for seconds, params in self.taken:
            if math.isfinite(error := error_of(self.predict(self.points, params), self.truth)):
                print(seconds, error)


class Watched(jinns.validation.AbstractValidationModule):  # type: ignore[misc]
    stopwatch: Stopwatch = eqx.field(static=True)
    call_every: int = eqx.field(kw_only=True)

    def __call__(self, params: Any) -> tuple[Any, Array, float, bool]:
        answer = jax.ShapeDtypeStruct((), bool)
        return self, jax.experimental.io_callback(self.stopwatch.look, answer, params), 0.0, False


def callback_value_fn(params: Any, batch: Any, loss: Any) -> Array:
    return loss.evaluate(params, batch)[0]


def callback_grad_fn(params: Any, batch: Any, loss: Any) -> Any:
    return jax.grad(callback_value_fn)(params, batch, loss)


def arguments_of(stage: Stage) -> dict[str, Any]:
    """Returns the arguments of `jinns.solve` for the stage's optimiser."""
    if stage.optimizer == "natural":
        search = optax.scale_by_backtracking_linesearch(max_backtracking_steps=15)
        return {"optimizer": jinns.optimizers.vanilla_ngd(gram_reg=stage.ridge, linesearch=search)}
    named = jinns.solver.GetJinnsVariableName
    arguments = {
        "value": named("train_loss_value"),
        "grad_pt": named("grads"),
        "value_fn": callback_value_fn,
        "grad_fn": callback_grad_fn,
        "batch": named("batch"),
        "loss": named("loss"),
    }
    return {
        "optimizer": jinns.optimizers.scale_by_SSBroyden_family(),
        "extra_optax_args_and_kwargs": arguments,
    }


def main(name: str, seed: int, seconds: float) -> None:
    recipe = RECIPES[name]
    for_weights, for_points = jax.random.split(jax.random.PRNGKey(seed))
    widths = [2, *recipe.size.hidden, recipe.outputs]
    layers: list[tuple[Any, ...]] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [(eqx.nn.Linear, inputs, outputs), (getattr(jnp, recipe.size.activation),)]
    u, weights = jinns.nn.PINN_MLP.create(
        key=for_weights,
        eqx_list=tuple(layers[:-1]),
        eq_type=recipe.kind,
        output_transform=recipe.transform,
    )
    params = jinns.parameters.Params(nn_params=weights, eq_params={})
    counts = {"key": for_points, "n": recipe.size.interior, "nb": recipe.size.boundary or None}
    loss, points = recipe.state(u, params, counts | {"method": "sobol"})

    stopwatch = Stopwatch(name, u, seconds)
    for stage in recipe.stages:
        stopwatch.last = None
        watched = Watched(stopwatch, call_every=1 if stage.optimizer == "natural" else 10)
        common = {"data": points, "loss": loss, "validation": watched, "verbose": False}
        with contextlib.redirect_stdout(sys.stderr):
            params = jinns.solve(
                n_iter=stage.steps, init_params=params, **common, **arguments_of(stage)
            )[0]
    stopwatch.report()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[3]), float(sys.argv[4]))
