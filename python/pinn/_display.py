"""What rank 0 prints while it trains: DeepXDE's table, and a bar below it."""

import re
import sys
import time
from collections.abc import Iterable

from . import _core
from .history import LossHistory, TrainState


def bracketed(numbers: Iterable[float], precision: int = 2) -> str:
    return "[" + ", ".join(f"{number:.{precision}e}" for number in numbers) + "]"


def _in_columns(cells: Iterable[str], labels: Iterable[str]) -> str:
    pairs = zip(cells, labels, strict=True)
    return "[" + ", ".join(cell.rjust(max(len(label), 8)) for cell, label in pairs) + "]"


class Display:
    """Prints the table of one training call, above the library's `bar`."""

    def __init__(self, is_on: bool, iterations: int, time_limit: float) -> None:
        in_notebook = type(sys.stdout).__module__.startswith(("ipykernel", "google.colab"))
        is_watched = is_on and (in_notebook or sys.stdout.isatty())
        self.bar = _core.ProgressBar(is_on, is_watched, iterations, time_limit)
        self._is_on, self._last_line, self._start = is_on, "", time.monotonic()

    def say(self, text: str) -> None:
        if self._is_on:
            self.bar.erase()
            print(text, flush=True)

    def evaluated(self, state: TrainState, history: LossHistory) -> None:
        # A condition without a name of its own goes by its place, as in "bcs[0]".
        labels = [re.sub(r"^(bcs\[\d+\]) .*", r"\1", name) for name in history.loss_names]
        names = _in_columns(labels, labels)
        width = len(names) + 4
        if not self._last_line:
            self.say(f"{'Step':10}{'Train loss':{width}}{'Test loss':{width}}Test metric")
            self.say(f"{'':10}{names:{width}}{names:{width}}[{', '.join(history.metric_names)}]")
        train, test = (
            _in_columns([f"{loss:.2e}" for loss in losses], labels)
            for losses in (state.loss_train, state.loss_test)
        )
        line = f"{state.step:<10}{train:{width}}{test:{width}}{bracketed(state.metrics_test)}"
        if line != self._last_line:
            self.say(line)
        self._last_line = line

    def finish(self, state: TrainState) -> None:
        seconds = time.monotonic() - self._start
        self.say(
            f"\nBest model at step {state.best_step}:\n"
            f"  train loss: {state.best_loss_train:.2e}\n"
            f"  test loss: {state.best_loss_test:.2e}\n"
            f"  test metric: {bracketed(state.best_metrics)}\n\n"
            f"Stopped at step {state.step} after {seconds:.1f} s: {state.stop}\n"
        )
