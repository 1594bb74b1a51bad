"""Error metrics of a prediction. `compile` takes them by name, such as "l2 relative error"."""

from collections.abc import Callable

import numpy as np

from ._types import Array

__all__ = [
    "absolute_percentage_error_std",
    "get",
    "l2_relative_error",
    "max_absolute_error",
    "max_absolute_percentage_error",
    "mean_absolute_percentage_error",
    "mean_l2_relative_error",
    "mean_squared_error",
    "nanl2_relative_error",
]

Metric = Callable[[Array, Array], float]


def l2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns ‖y_pred − y_true‖ / ‖y_true‖, over all entries."""
    return float(np.linalg.norm(y_pred - y_true) / np.linalg.norm(y_true))


def nanl2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns the relative L2 error, with each NaN in the error or in `y_true` taken as zero."""
    errors, truths = np.nan_to_num(y_pred - y_true), np.nan_to_num(y_true)
    return float(np.linalg.norm(errors) / np.linalg.norm(truths))


def mean_l2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns the mean over the rows of each row's relative L2 error."""
    return float(np.mean([l2_relative_error(*rows) for rows in zip(y_true, y_pred, strict=True)]))


def mean_squared_error(y_true: Array, y_pred: Array) -> float:
    return float(np.mean(np.square(y_pred - y_true)))


def max_absolute_error(y_true: Array, y_pred: Array) -> float:
    return float(np.max(np.abs(y_pred - y_true)))


def _percentages(y_true: Array, y_pred: Array) -> Array:
    sizes = np.maximum(np.abs(y_true), np.finfo(y_pred.dtype).eps)
    return np.asarray(100 * np.abs(y_pred - y_true) / sizes)


def mean_absolute_percentage_error(y_true: Array, y_pred: Array) -> float:
    return float(_percentages(y_true, y_pred).mean())


def max_absolute_percentage_error(y_true: Array, y_pred: Array) -> float:
    return float(_percentages(y_true, y_pred).max())


def absolute_percentage_error_std(y_true: Array, y_pred: Array) -> float:
    return float(_percentages(y_true, y_pred).std())


_BY_NAME: dict[str, Metric] = {
    "l2 relative error": l2_relative_error,
    "nanl2 relative error": nanl2_relative_error,
    "mean l2 relative error": mean_l2_relative_error,
    "mean squared error": mean_squared_error,
    "mse": mean_squared_error,
    "max absolute error": max_absolute_error,
    "mape": mean_absolute_percentage_error,
    "max ape": max_absolute_percentage_error,
    "ape sd": absolute_percentage_error_std,
}


def get(identifier: str | Metric) -> Metric:
    """Returns the metric called `identifier`, or `identifier` itself if it is a function."""
    if callable(identifier):
        return identifier
    if identifier.lower() not in _BY_NAME:
        raise ValueError(f"unknown metric {identifier!r}; choose from {list(_BY_NAME)}")
    return _BY_NAME[identifier.lower()]
