"""One call of `Model.train`: what Python does around the library's loop, and when it calls back."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from . import _core, _ranks
from ._compilation import Compilation
from ._display import Display
from ._errors import Interrupted, interruptible
from .callbacks import Callback

if TYPE_CHECKING:
    from .model import Model

Loop = Callable[[_core.TrainOptions], _core.TrainResult]


class Training:
    """Callbacks hear of every `tick`-th step."""

    def __init__(
        self,
        model: "Model",
        compilation: Compilation,
        callbacks: Sequence[Callback],
        iterations: int,
        time_limit: float,
        tick: int,
        verbose: bool,
    ) -> None:
        self._model, self._compilation, self._callbacks = model, compilation, callbacks
        self._state = model.train_state
        self._display = Display(verbose and _ranks.rank() == 0, iterations, time_limit)
        self._tick = tick
        self._first_step: int | None = None
        self._pulled_at = -1
        # The package's own say when they need the weights, and change nothing behind its back.
        self._has_foreign = any(type(c).__module__ != Callback.__module__ for c in callbacks)
        self.step: _core.Step | None = None
        self.options = _core.TrainOptions(self._on_step)
        self.options.iterations, self.options.time_limit = iterations, time_limit
        self.options.on_evaluation = self._on_evaluation

    def run(self, loop: Loop) -> _core.TrainResult:
        self._model.stop_training = False
        self._compilation.push()
        self._compilation.set_loss_weights(self._model.loss_weights)
        for callback in self._callbacks:
            callback.set_model(self._model)
        try:
            with interruptible(), self._compilation.at_work():
                with self._in_script():
                    _ranks.gather(self._begin)
                result = self._train(loop)
        finally:
            self._display.erase_bar()
            del self.options  # it holds this object, out of the garbage collector's sight
            self._compilation.pull()
            self._state.step = self._pulled_at = self._compilation.core.step
        with self._in_script():
            _ranks.gather(self._end)  # so that an error on one rank reaches all
        if isinstance(result, _core.SolveResult):
            self._state.disregard_best()  # solve has kept the weights that it found best
            self._state.update_best()
            self._display.conclude(result.report.table())
        else:
            self._display.finish(self._state)
        _ranks.barrier()  # the script may now read what rank 0 has written
        return result

    def pull(self) -> None:
        """Brings the module, the variables and the points to the present step."""
        if self._pulled_at != self._state.step:
            self._compilation.pull()
            self._pulled_at = self._state.step

    def say(self, text: str) -> None:
        if _ranks.rank() == 0:
            self._display.erase_bar()
            print(text, flush=True)

    def _train(self, loop: Loop) -> _core.TrainResult:
        first_row = len(self._model.losshistory.steps)
        try:
            result = loop(self.options)
        except _core.NonFiniteLoss as fault:
            self._state.stop = str(fault)
            warnings.warn(f"training stopped: {fault}", RuntimeWarning, stacklevel=6)
            return _core.TrainResult()
        except Interrupted as stop:
            if _ranks.rank() == 0:
                print(f"pinn: {stop}", file=sys.stderr)
            raise
        self._state.stop, self._state.seconds_per_step = result.stop, result.seconds_per_step
        self._recall(result.history.evaluations, first_row)
        return result

    def _recall(self, evaluations: Sequence[_core.Evaluation], row: int) -> None:
        """Enters at `row` those from before a checkpoint, which holds none of Python's metrics."""
        model, compilation = self._model, self._compilation
        for old in reversed([one for one in evaluations if one.step < (self._first_step or 0)]):
            train, test = map(compilation.merged, (old.train_losses, old.test_losses))
            model.losshistory._insert(row, old.step, train, test, [math.nan] * len(model.metrics))
            model._values_at[old.step] = dict(zip(compilation.names(), old.variables, strict=True))

    def _steps_done(self) -> int:
        return 0 if self._first_step is None else self._state.step - self._first_step

    @contextmanager
    def _in_script(self) -> Iterator[None]:
        """Meanwhile, users' callbacks may read and change the model."""
        if self._has_foreign:
            self.pull()
        yield
        if self._has_foreign:
            self._compilation.push_changes()
            self._compilation.set_loss_weights(self._model.loss_weights)

    def _require_no_change(self) -> None:
        if self._has_foreign and (change := self._model._change()):
            raise RuntimeError(
                f"a callback has changed {change}, which a call under way cannot follow; set "
                "stop_training too and call again, or change a value that a function captures"
            )

    def _tell(self, *events: str) -> None:
        for event in events:
            for callback in self._callbacks:
                getattr(callback, event)()

    def _begin(self) -> None:
        self._tell("on_train_begin")
        self._begin_tick()
        self._require_no_change()

    def _end(self) -> None:
        if self._steps_done() % self._tick:
            self._end_tick()
        self._tell("on_train_end")

    def _begin_tick(self) -> None:
        if self._has_foreign and self._steps_done() < self.options.iterations:
            self._tell("on_epoch_begin", "on_batch_begin")

    def _end_tick(self) -> None:
        self._tell("on_batch_end", "on_epoch_end")

    def _on_step(self, step: _core.Step) -> None:
        self._state.step = step.number
        done = self._steps_done()
        self._display.stepped(done, lambda: step.losses)
        if not self._callbacks or done % self._tick:
            return
        self.step = step
        try:
            self._state._losses_of_step = lambda: self._compilation.merged(step.losses)
            with self._in_script():
                self._end_tick()
                if self._model.stop_training:
                    step.stop()
                else:
                    self._begin_tick()
                    self._require_no_change()
        finally:
            self.step = self._state._losses_of_step = None

    def _on_evaluation(self, evaluation: _core.Evaluation) -> None:
        self._state.step = evaluation.step
        self._pulled_at = -1  # it may have resumed, or gone back to better weights
        self.pull()
        history = self._model.losshistory
        if self._first_step is not None and history.steps[-1:] == [evaluation.step]:
            history._drop_last()  # solve has gone back to its best weights
        self._model._record(self._compilation, evaluation)
        self._display.evaluated(self._state, history)
        if self._first_step is None:
            self._first_step = evaluation.step
