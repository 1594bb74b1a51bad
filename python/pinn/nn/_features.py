"""The parts of a network that are data, and so are saved with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike

from .. import _core, _ranks
from .._calls import as_array


@dataclass(frozen=True)
class Normalization:
    """Maps each input z to (z − mean) / √variance. An input of variance 0 is only shifted."""

    mean: Sequence[float] = ()
    variance: Sequence[float] = ()


@dataclass(frozen=True)
class PeriodicFeatures:
    """Replaces an input z with cos and sin of 2πkz / period, for k from 1 to `harmonics`."""

    axis: int
    period: float
    harmonics: int = 1


@dataclass(frozen=True)
class FourierFeatures:
    """Replaces the inputs z with cos(b·z) and sin(b·z), for `count` random b of each sigma.

    If `frequencies` are given, they are the vectors b, one after another.
    """

    sigmas: Sequence[float] = ()
    count: int = 32
    seed: int = 0
    frequencies: Sequence[float] = ()


@dataclass(frozen=True)
class Factorization:
    """Makes each neuron's weights a trained scale times a trained vector.

    The scales start as exp(mean + spread·z) for normal z, and the products start as the weights
    would without factorisation.
    """

    mean: float = 1
    spread: float = 0.1


def adapt(rows: ArrayLike | Iterable[ArrayLike]) -> Normalization:
    """Returns the mean and variance of each column, over the rows of all ranks together.

    Every rank must call it, with its own rows (N, inputs), or with an iterator of such batches.
    """
    batches = rows if hasattr(rows, "__next__") else [rows]
    tensors = (torch.tensor(as_array(batch, np.float64), device="cpu") for batch in batches)  # type: ignore[union-attr]
    found = _core.adapt(_ranks.runtime(), lambda: next(tensors, None))
    return Normalization(found.mean, found.variance)
