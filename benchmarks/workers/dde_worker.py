"""One script, as DeepXDE's manual advises, for the package that the first argument names.

Only the steps are timed, not the tests.
"""

import contextlib
import importlib
import os
import statistics
import sys
import time
from typing import Any

import numpy as np
import torch

from .cases import Array, Condition, Start, start_from_command_line

dde: Any = importlib.import_module(sys.argv.pop(1))


class Derivatives:
    def __init__(self, u: Array, x: Array) -> None:
        self.u, self.x = u, x

    def first(self, component: int, axis: int) -> Array:
        return dde.grad.jacobian(self.u, self.x, i=component, j=axis)

    def second(self, component: int, axis: int) -> Array:
        # Unlike hessian(), this reuses the first derivatives that jacobian() has cached.
        return dde.grad.jacobian(dde.grad.jacobian(self.u, self.x, i=component), self.x, axis, axis)


class Timer(dde.callbacks.Callback):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.starts: list[float] = []

    def on_epoch_begin(self) -> None:
        self.starts.append(time.perf_counter())


def build(start: Start) -> Any:
    problem = start.problem
    dde.config.set_default_float(start.interior.dtype.name)
    domain = dde.geometry.Rectangle(problem.lower, problem.upper)

    def dirichlet(c: Condition) -> Any:
        return dde.icbc.DirichletBC(domain, c.value, lambda x, on: on and c.where(x), c.component)

    data = dde.data.PDE(
        domain,
        lambda x, u: problem.residuals(torch, x, u, Derivatives(u, x)),
        [dirichlet(condition) for condition in problem.conditions],
        anchors=np.vstack([start.boundary, start.interior]),
        num_test=4,
    )
    net = dde.nn.FNN(list(problem.layers), problem.activation, "Glorot uniform")
    net.apply_output_transform(problem.transform)
    for linear, (weight, bias) in zip(net.linears, start.layers, strict=True):
        linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    model = dde.Model(data, net)
    model.compile("adam", lr=1e-3)
    return model


def main() -> None:
    torch.set_num_threads(1)
    if os.environ["PINN_DEVICES"] != "cpu" and not torch.cuda.is_available():
        sys.exit("this PyTorch cannot use the GPU")
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        model = build(start_from_command_line())
        for line in sys.stdin:
            timer = Timer()
            # pinn times its steps itself, from Python as from C++.
            timers = [] if dde.__name__ == "pinn" else [timer]
            _, state = model.train(iterations=int(line), display_every=10**9, callbacks=timers)
            seconds = statistics.median(np.diff(timer.starts)) if timers else state.seconds_per_step
            print(seconds, sum(state.loss_train), file=answers, flush=True)


if __name__ == "__main__":
    main()
