"""The Python state that a checkpoint keeps: callbacks' state, metrics and the best weights."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike

from . import _core
from ._compilation import Compilation, Snapshot
from ._model_state import ModelState
from .callbacks import Callback

Notes = Mapping[str, list[float]]


class RunNotes:
    """Saves and restores the Python state of one call of `train` or `solve`."""

    def __init__(
        self, model: ModelState, compilation: Compilation, callbacks: Sequence[Callback]
    ) -> None:
        self._model, self._compilation = model, compilation
        self._callbacks = {f"{i}.{type(one).__name__}.": one for i, one in enumerate(callbacks)}
        self._first_row = len(model.losshistory.steps)
        #: The weights and variables of the best evaluation, if that belongs to this call.
        self.best: Snapshot | None = None

    def save(self) -> Notes:
        history = self._model.losshistory
        notes: dict[str, ArrayLike] = {
            "loss_weights": self._compilation.loss_weights,
            "steps": history.steps[self._first_row :],
            "metrics": history.metrics_test[self._first_row :],
        }
        if self.best:
            notes["best_weights"] = self.best[0].numpy()
        for prefix, callback in self._callbacks.items():
            notes |= {prefix + name: values for name, values in callback.on_checkpoint().items()}
        return {name: np.ravel(values).astype(float).tolist() for name, values in notes.items()}

    def restore(self, evaluations: Sequence[_core.Evaluation], notes: Notes) -> None:
        """Restores the Python state, once the library has loaded the checkpoint's weights.

        State for which `notes` has no entry is left as it is.
        """
        self._restore_loss_weights(notes.get("loss_weights"))
        self._restore_history(evaluations, notes)
        for prefix, callback in self._callbacks.items():
            if names := [name for name in notes if name.startswith(prefix)]:
                callback.on_resume({name[len(prefix) :]: np.array(notes[name]) for name in names})

    def _restore_loss_weights(self, weights: list[float] | None) -> None:
        model = self._model
        if weights is None or np.array_equal(weights, self._compilation.loss_weights):
            return
        named = dict(zip(self._compilation.loss_names, weights, strict=True))
        model.loss_weights = named if isinstance(model.loss_weights, Mapping) else weights

    def _restore_history(self, evaluations: Sequence[_core.Evaluation], notes: Notes) -> None:
        model, compilation, state = self._model, self._compilation, self._model.train_state
        steps, count = notes.get("steps", []), len(model.metrics)
        fits = len(notes.get("metrics", [])) == len(steps) * count
        table = np.reshape(notes.get("metrics", []), (len(steps), count)).tolist() if fits else []
        metrics = dict(zip(steps, table, strict=False))
        best_before, state._prediction = state.best_loss_train, None
        for old in evaluations:
            state.step, state.metrics_test = old.step, metrics.get(old.step, [math.nan] * count)
            model._enter(compilation, old)
            model._values_at[old.step] = dict(zip(compilation.names(), old.variables, strict=True))
        weights = notes.get("best_weights", [])
        if state.best_loss_train < best_before and len(weights) == compilation.weights.count:
            like = compilation.weights.get()
            self.best = (
                torch.tensor(weights, dtype=like.dtype, device="cpu"),
                model._values_at[state.best_step],
            )
            state._best_prediction = compilation.frozen_prediction(lambda: state.X_test, self.best)
