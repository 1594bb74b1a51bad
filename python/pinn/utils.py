"""DeepXDE's `.dat` files and pictures, and small helpers. Only rank 0 writes or draws."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _ranks
from ._calls import as_array
from ._types import Array, FilePath, Flags
from .history import LossHistory, TrainState, filled_out

__all__ = [
    "dat_to_csv",
    "isclose",
    "plot_best_state",
    "plot_loss_history",
    "read_columns",
    "save_best_state",
    "save_loss_history",
    "saveplot",
    "to_numpy",
]

to_numpy = as_array


def isclose(a: ArrayLike, b: ArrayLike) -> Flags:
    """Returns where a equals b to a relative 1e-5 plus an absolute tolerance.

    The absolute tolerance is 1e-6 if either is float32, and 1e-8 if not.
    """
    a, b = np.asarray(a), np.asarray(b)
    atol = 1e-6 if np.float32 in (a.dtype, b.dtype) else 1e-8
    close: Flags = (a == b) | (np.isfinite(b) & (abs(a - b) <= atol + 1e-5 * abs(b)))
    return close


def read_columns(path: FilePath, names: Sequence[str | int]) -> Array:
    """Reads columns of a table, by name or number, or datasets of an HDF5 file, side by side."""
    if isinstance(names, str):
        raise TypeError(f"read_columns takes a list of names, such as [{names!r}]")
    return _core.read_columns(path, [str(name) for name in names])


def saveplot(
    loss_history: LossHistory,
    train_state: TrainState,
    issave: bool = True,
    isplot: bool = True,
    loss_fname: str = "loss.dat",
    train_fname: str = "train.dat",
    test_fname: str = "test.dat",
    output_dir: FilePath | None = None,
) -> None:
    """Writes the three `.dat` files (`issave`), and shows the losses and the best prediction."""
    if _ranks.rank() != 0:
        return
    if issave:
        folder = Path(output_dir or ".")
        folder.mkdir(parents=True, exist_ok=True)
        save_loss_history(loss_history, folder / loss_fname)
        save_best_state(train_state, folder / train_fname, folder / test_fname)
    if isplot:
        from matplotlib import pyplot  # which is slow to import

        plot_loss_history(loss_history)
        plot_best_state(train_state)
        pyplot.show()


def save_loss_history(loss_history: LossHistory, fname: FilePath) -> None:
    """Writes a row for each evaluation: the step, each training and test term, and each metric."""
    history = loss_history
    groups: list[Any] = [history.loss_train, history.loss_test, history.metrics_test]
    columns = [np.reshape(history.steps, (-1, 1)), *map(filled_out, groups)]
    _write(fname, "step, loss_train, loss_test, metrics_test", columns)


def save_best_state(train_state: TrainState, fname_train: FilePath, fname_test: FilePath) -> None:
    """Writes the training points to one file, and the test points and best prediction to another.

    Both files also get the true solution, if there is one.
    """
    state = train_state
    if state.best_y is None:
        raise ValueError("there is no best state before the model has been trained")
    has_truth = state.y_test is not None
    _write(fname_train, "x, y" if has_truth else "x", [state.X_train, state.y_train])
    header = "x, y_true, y_pred" if has_truth else "x, y_pred"
    _write(fname_test, header, [state.X_test, state.y_test, state.best_y])


def plot_loss_history(loss_history: LossHistory, fname: FilePath | None = None) -> None:
    """Draws the losses on a new pyplot figure, and saves it if `fname` is given."""
    from . import plots

    if _ranks.rank() == 0:
        plots.losses(loss_history, fname)


def plot_best_state(train_state: TrainState) -> None:
    """Draws the best prediction on a new figure of pyplot's."""
    from . import plots

    if _ranks.rank() == 0:
        plots.solution(train_state)


def dat_to_csv(dat_file_path: FilePath, csv_file_path: FilePath, columns: Sequence[str]) -> None:
    """Rewrites a `.dat` file as CSV, under these column names."""
    if _ranks.rank() != 0:
        return
    rows = np.loadtxt(dat_file_path, ndmin=2)
    with open(csv_file_path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *rows.tolist()])


def _write(path: FilePath, header: str, columns: Sequence[Array | None]) -> None:
    if _ranks.rank() == 0:
        np.savetxt(path, np.hstack([c for c in columns if c is not None]), header=header)
