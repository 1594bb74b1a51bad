"""Error metrics of a prediction. `compile` takes them by name, such as "l2 relative error"."""

from collections.abc import Callable

import numpy as np
import torch

from . import _core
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


def _measured(name: str, *arrays: Array) -> float:
    return _core.metric_of(name, *(torch.from_numpy(np.array(one, ndmin=1)) for one in arrays))


def l2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns ‖y_pred − y_true‖ / ‖y_true‖, over all entries."""
    return _measured("l2 relative error", y_true, y_pred)


def nanl2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns the relative L2 error, with each NaN in the error or in `y_true` taken as zero."""
    return _measured("nanl2 relative error", y_true, y_pred)


def mean_l2_relative_error(y_true: Array, y_pred: Array) -> float:
    """Returns the mean over the rows of each row's relative L2 error."""
    return _measured("mean l2 relative error", y_true, y_pred)


def mean_squared_error(y_true: Array, y_pred: Array) -> float:
    return _measured("MSE", y_true, y_pred)


def max_absolute_error(y_true: Array, y_pred: Array) -> float:
    return _measured("max absolute error", y_true, y_pred)


def mean_absolute_percentage_error(y_true: Array, y_pred: Array) -> float:
    return _measured("MAPE", y_true, y_pred)


def max_absolute_percentage_error(y_true: Array, y_pred: Array) -> float:
    return _measured("max APE", y_true, y_pred)


def absolute_percentage_error_std(y_true: Array, y_pred: Array) -> float:
    return _measured("APE SD", y_true, y_pred)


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
