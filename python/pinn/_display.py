"""What rank 0 prints while it trains: DeepXDE's table, and a bar below it."""

import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterable

from .history import LossHistory, TrainState

_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.2


def bracketed(numbers: Iterable[float], precision: int = 2) -> str:
    return "[" + ", ".join(f"{number:.{precision}e}" for number in numbers) + "]"


def _in_columns(cells: Iterable[str], labels: Iterable[str]) -> str:
    pairs = zip(cells, labels, strict=True)
    return "[" + ", ".join(cell.rjust(max(len(label), 8)) for cell, label in pairs) + "]"


def _wants_bar() -> bool:
    choice = os.environ.get("PINN_PROGRESS")
    if choice not in (None, "bar", "lines"):
        raise ValueError(f'unknown PINN_PROGRESS "{choice}"; choose from "bar", "lines"')
    in_notebook = type(sys.stdout).__module__.startswith(("ipykernel", "google.colab"))
    return choice == "bar" if choice else in_notebook or sys.stdout.isatty()


class Display:
    """Prints the table and the progress bar of one training call.

    The bar uses carriage returns alone, which a notebook understands as a terminal does.
    """

    def __init__(self, is_on: bool, iterations: int, time_limit: float) -> None:
        self._is_on = is_on
        self._has_bar = _wants_bar() and is_on
        self._iterations, self._time_limit = iterations, time_limit or math.inf
        self._last_line = ""
        self._bar_length = 0
        self._start = self._drawn = time.monotonic()

    def say(self, text: str) -> None:
        if self._is_on:
            self.erase_bar()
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

    def stepped(self, done: int, losses: Callable[[], list[float]]) -> None:
        if not self._has_bar or (now := time.monotonic()) - self._drawn < _REDRAW_SECONDS:
            return
        share = min(max(done / self._iterations, (now - self._start) / self._time_limit), 1)
        minutes, seconds = divmod(round((now - self._start) * (1 - share) / share), 60)
        bar = "#" * int(share * _BAR_WIDTH)
        text = f"[{bar:.<{_BAR_WIDTH}}] {share:4.0%}  {minutes}:{seconds:02} left"
        text += f"  loss {sum(losses()):.2e}"
        print(f"\r{text:{self._bar_length}}", end="", flush=True)
        self._drawn, self._bar_length = now, max(len(text), self._bar_length)

    def erase_bar(self) -> None:
        if self._bar_length:
            print("\r" + " " * self._bar_length + "\r", end="", flush=True)
            self._bar_length = 0

    def conclude(self, table: str) -> None:
        """Prints the report's table, which closes the log of `solve`."""
        self.say(f"\n{table}")

    def finish(self, state: TrainState) -> None:
        seconds = time.monotonic() - self._start
        self.say(
            f"\nBest model at step {state.best_step}:\n"
            f"  train loss: {state.best_loss_train:.2e}\n"
            f"  test loss: {state.best_loss_test:.2e}\n"
            f"  test metric: {bracketed(state.best_metrics)}\n\n"
            f"Stopped at step {state.step} after {seconds:.1f} s: {state.stop}\n"
        )
