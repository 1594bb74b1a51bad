"""One call of `Model.train`: what Python does around the library's loop, and when it calls back."""

import copy
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any, cast

from . import _core, _ranks
from ._compilation import Compilation
from ._display import Display
from ._errors import Interrupted, interruptible
from ._model_state import ModelState
from ._resuming import Notes, RunNotes
from .callbacks import Callback, _Logger
from .training import Checkpoints

Loop = Callable[[_core.Model, _core.TrainOptions], _core.TrainResult]


class Training:
    """One call of `train` or `solve`, which calls the callbacks every `tick` steps."""

    def __init__(
        self,
        model: ModelState,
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
        self._tick, self._iterations = tick, iterations
        self._deadline = time.monotonic() + time_limit if time_limit else None
        #: The name of the part that a callback has replaced, until the model is compiled again.
        self._change = ""
        self._has_checkpoints = False
        self._first_step: int | None = None
        self._pulled_at = -1
        self._notes = RunNotes(model, compilation, callbacks)
        #: Whether the run may still resume: true until the library has looked for a checkpoint.
        self.may_resume = False
        self._is_between_evaluations = self._has_begun_step = False
        # Users' callbacks need the model synchronised. The package's own pull the weights when they
        # need them, and change nothing without telling the library.
        self._has_foreign = any(type(c).__module__ != Callback.__module__ for c in callbacks)
        self.step: _core.Step | None = None
        self.options = _core.TrainOptions(self._on_step)
        self.options.iterations, self.options.time_limit = iterations, time_limit
        self.options.on_evaluation = self._on_evaluation

    def keep(self, checkpoints: Checkpoints | None) -> None:
        if checkpoints:
            self.options.checkpoints = _core.Checkpoints(*astuple(checkpoints))
            self.options.resumption = _core.Resumption(self._save, self._resume, _warn)
            self.may_resume, self._has_checkpoints = checkpoints.resume, True

    def run(self, loop: Loop) -> _core.TrainResult:
        self._model.stop_training = False
        self._compilation.push()
        self._compilation.set_loss_weights(self._model.loss_weights)
        for callback in self._callbacks:
            callback.set_model(cast(Any, self._model))
        try:
            with interruptible():
                with self._compilation.at_work(), self._in_script():
                    _ranks.gather(self._begin)
                self._follow_change()
                if self.may_resume:  # the checkpoint has later points than the run began with
                    self._model._fix_test_set(self._state, self._compilation)
                result = self._train(loop)
                while self._follow_change():
                    result = self._train(loop)
        finally:
            self._display.bar.erase()
            del self.options  # it holds this object, out of the garbage collector's sight
            self._compilation.pull()
            self._state.step = self._pulled_at = self._compilation.core.step
        with self._in_script():
            _ranks.gather(self._end)  # so that an error on one rank reaches all
        if isinstance(result, _core.SolveResult):
            self._state.disregard_best()  # solve has kept the weights that it found best
            self._state.update_best()
            self._display.say(f"\n{result.report.table()}")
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
            self._display.bar.erase()
            print(text, flush=True)

    def _train(self, loop: Loop) -> _core.TrainResult:
        try:
            with self._compilation.at_work():
                result = loop(self._compilation.core, self.options)
        except _core.NonFiniteLoss as fault:
            self._state.stop = str(fault)
            warnings.warn(f"training stopped: {fault}", RuntimeWarning, stacklevel=6)
            return _core.TrainResult()
        except Interrupted as stop:
            if _ranks.rank() == 0:
                print(f"pinn: {stop}", file=sys.stderr)
            raise
        self._state.stop, self._state.seconds_per_step = result.stop, result.seconds_per_step
        return result

    def _follow_change(self) -> bool:
        """Recompiles if a callback has replaced a part, and returns whether it did. Collective."""
        model, earlier = self._model, self._compilation
        left = self._deadline and self._deadline - time.monotonic()
        news = _ranks.gather(lambda: (self._change, model.stop_training, left))
        self._change = ""
        if not any(change for change, _, _ in news) or any(stop for _, stop, _ in news):
            return False
        earlier.pull()
        self._compilation = model._compile_again(verbose=False)
        self._compilation.take_over(earlier)
        self._is_between_evaluations = self._first_step is not None
        self.options.iterations = self._iterations - self._steps_done()
        if (left := news[0][2]) is not None:
            self.options.time_limit = max(left, 1e-6)
        return True

    def _save(self) -> Notes:
        return {**self._notes.save(), "has_begun_step": [self._has_begun_step]}

    def _resume(self, so_far: _core.TrainResult, notes: Notes) -> None:
        """Restores a checkpoint's Python state, overriding what `on_train_begin` has done."""
        self.may_resume, step = False, self._compilation.core.step
        evaluations = so_far.history.evaluations
        if evaluations or notes:
            self._first_step, self._is_between_evaluations = (
                step - so_far.resumed_at,
                bool(evaluations),
            )
            self._compilation.pull()
            self._notes.restore(evaluations, notes)
            self._state.step = self._pulled_at = step
            self._compilation.set_loss_weights(self._model.loss_weights)
        if self._model.stop_training:
            self.options.iterations = self._iterations = so_far.resumed_at
        with self._in_script():
            for callback in self._callbacks:
                if isinstance(callback, _Logger):
                    callback._start_unless_resumed()
            weights = copy.copy(self._model.loss_weights)
            if self._steps_done() % self._tick == 0:
                self._begin_tick()
            if notes.get("has_begun_step") == [1]:  # and so the checkpoint has those changes
                self._model.loss_weights = weights

    def _steps_done(self) -> int:
        return 0 if self._first_step is None else self._state.step - self._first_step

    @contextmanager
    def _in_script(self) -> Iterator[None]:
        """Within this context, users' callbacks may read and change the model."""
        if self._has_foreign:
            self.pull()
        yield
        if self._has_foreign:
            self._compilation.push_changes()
            self._compilation.set_loss_weights(self._model.loss_weights)

    def _look_for_change(self) -> None:
        self._change = self._model._change() if self._has_foreign else ""
        if self._change and self._has_checkpoints:
            raise RuntimeError(
                f"a callback has changed {self._change}, which checkpoints cannot follow; set "
                "stop_training too and call again, or change a value that a function captures"
            )

    def _tell(self, *events: str) -> None:
        for event in events:
            for callback in self._callbacks:
                getattr(callback, event)()

    def _begin(self) -> None:
        self._tell("on_train_begin")
        if not self.may_resume:
            self._begin_tick()
        self._look_for_change()

    def _end(self) -> None:
        if self._steps_done() % self._tick:
            self._end_tick()
        self._tell("on_train_end")

    def _begin_tick(self) -> None:
        if self._has_foreign and self._steps_done() < self._iterations:
            self._tell("on_epoch_begin", "on_batch_begin")
            self._has_begun_step = True

    def _end_tick(self) -> None:
        self._has_begun_step = False
        self._tell("on_batch_end", "on_epoch_end")

    def _on_step(self, step: _core.Step) -> None:
        self._state.step = step.number
        done = self._steps_done()
        self._display.bar.stepped(done, lambda: f"loss {sum(step.losses):.2e}")
        if not self._callbacks or done % self._tick:
            return
        self.step = step
        try:
            self._state._losses_of_step = lambda: self._compilation.merged(step.losses)
            with self._in_script():
                self._end_tick()
                if not self._model.stop_training:
                    self._begin_tick()
                    self._look_for_change()
                if self._model.stop_training or self._change:
                    step.stop()
        finally:
            self.step = self._state._losses_of_step = None

    def _on_evaluation(self, evaluation: _core.Evaluation) -> None:
        self._state.step = evaluation.step
        self._pulled_at = -1  # it may have resumed, or gone back to better weights
        self.pull()
        history = self._model.losshistory
        is_again = self._first_step is not None and history.steps[-1:] == [evaluation.step]
        is_extra, self._is_between_evaluations = self._is_between_evaluations, False
        is_due = evaluation.step % self.options.display_every == 0 or not self.options.iterations
        if self._change or (is_extra and not is_again and not is_due):
            return  # it has resumed or been compiled again, where an unbroken run has none
        if is_again:
            history._drop_last()  # solve has gone back to its best weights
        self._model._record(self._compilation, evaluation)
        if self._state._best_prediction is self._state._prediction:
            self._notes.best = self._compilation.snapshot()
        self._display.evaluated(self._state, history)
        if self._first_step is None:
            self._first_step = evaluation.step


def _warn(text: str) -> None:
    if _ranks.rank() == 0:
        warnings.warn(text, RuntimeWarning, stacklevel=7)
