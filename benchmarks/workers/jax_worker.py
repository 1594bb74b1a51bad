"""One jitted JAX function for the whole step, with the fastest of three ways to differentiate."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .cases import Array, Start, start_from_command_line

Function = Callable[[Array], Array]
# Gives the values (N, outputs), and per axis the first and the unmixed second derivatives.
Method = Callable[[Function, Array], tuple[Array, list[Array], list[Array]]]


@dataclass
class Derivatives:
    firsts: list[Array]
    seconds: list[Array]

    def first(self, component: int, axis: int) -> Array:
        return self.firsts[axis][:, component, None]

    def second(self, component: int, axis: int) -> Array:
        return self.seconds[axis][:, component, None]


def forward_over_forward(f: Function, x: Array) -> tuple[Array, list[Array], list[Array]]:
    def along(axis: int) -> Any:
        tangent = jnp.zeros_like(x).at[:, axis].set(1)
        return jax.jvp(lambda y: jax.jvp(f, (y,), (tangent,)), (x,), (tangent,))

    results = [along(axis) for axis in range(x.shape[1])]
    return results[0][0][0], [r[0][1] for r in results], [r[1][1] for r in results]


def forward_over_reverse(f: Function, x: Array) -> tuple[Array, list[Array], list[Array]]:
    axes = range(x.shape[1])

    def at_point(point: Array) -> Any:
        slopes, change = jax.linearize(jax.jacrev(f), point)
        return [slopes[:, a] for a in axes], [change(jnp.eye(len(axes))[a])[:, a] for a in axes]

    firsts, seconds = jax.vmap(at_point)(x)
    return f(x), firsts, seconds


def full_hessian(f: Function, x: Array) -> tuple[Array, list[Array], list[Array]]:
    slopes, hessians = jax.vmap(jax.jacrev(f))(x), jax.vmap(jax.hessian(f))(x)
    axes = range(x.shape[1])
    return f(x), [slopes[..., a] for a in axes], [hessians[..., a, a] for a in axes]


def make_loss(start: Start, method: Method) -> Callable[[Any], Array]:
    problem = start.problem
    points = np.vstack([start.boundary, start.interior])
    held = [(c, start.boundary[c.where(start.boundary)]) for c in problem.conditions]

    def network(layers: Any, x: Array) -> Array:
        y = x
        for weight, bias in layers[:-1]:
            y = getattr(jnp, problem.activation)(y @ weight + bias)
        return problem.transform(x, y @ layers[-1][0] + layers[-1][1])

    def loss(layers: Any) -> Array:
        u, firsts, seconds = method(partial(network, layers), jnp.asarray(points))
        terms = problem.residuals(jnp, points, u, Derivatives(firsts, seconds))
        terms += [network(layers, x)[:, c.component, None] - c.value(x) for c, x in held]
        return sum(jnp.mean(term**2) for term in terms)

    return loss


def adam_step(loss: Callable[[Any], Array], state: Any) -> Any:
    layers, mean, square, count = state
    gradient = jax.grad(loss)(layers)
    count += 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)

    def update(weight: Array, m: Array, s: Array) -> Array:
        return weight - 1e-3 * m / (1 - 0.9**count) / (jnp.sqrt(s / (1 - 0.999**count)) + 1e-8)

    return jax.tree.map(update, layers, mean, square), mean, square, count


class Program:
    def __init__(self, start: Start, method: Method) -> None:
        self.start = start
        self.loss = jax.jit(make_loss(start, method))
        self.step = jax.jit(partial(adam_step, self.loss), donate_argnums=0)
        self.reset()

    def reset(self) -> None:
        layers = [(jnp.array(weight.T), jnp.array(bias)) for weight, bias in self.start.layers]
        moments = [jax.tree.map(jnp.zeros_like, layers) for _ in range(2)]
        self.state = (layers, *moments, jnp.zeros(()))

    def time(self, steps: int) -> list[float]:
        # A wait after each step would leave a GPU idle, so there the steps are timed together.
        together = 1 if jax.default_backend() == "cpu" else steps
        seconds = []
        for _ in range(steps // together):
            began = time.perf_counter()
            for _ in range(together):
                self.state = self.step(self.state)
            jax.block_until_ready(self.state)
            seconds.append((time.perf_counter() - began) / together)
        return seconds


def fastest(programs: list[Program]) -> Program:
    """Returns the fastest program. They take turns, so that timing noise hits all alike."""
    trials = [[min(program.time(2)) for program in programs] for _ in range(6)]
    winner = programs[int(np.argmin(np.median(trials, axis=0)))]
    winner.reset()
    return winner


def main() -> None:
    start = start_from_command_line()
    jax.config.update("jax_enable_x64", start.interior.dtype == np.float64)
    methods = (forward_over_forward, forward_over_reverse, full_hessian)
    program = fastest([Program(start, method) for method in methods])
    for line in sys.stdin:
        seconds = statistics.median(program.time(int(line)))
        print(seconds, program.loss(program.state[0]), flush=True)


if __name__ == "__main__":
    main()
