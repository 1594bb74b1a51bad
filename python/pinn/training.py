"""Options of `Model.compile`, `train` and `solve` that DeepXDE lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, TypeVar

from . import _core, optimizers
from ._types import FilePath

__all__ = ["Attention", "Balancing", "Causality", "Checkpoints", "Refinement", "Stage"]

_Choice = TypeVar("_Choice")


def _named(choices: Mapping[str, _Choice], name: str, what: str) -> _Choice:
    if name not in choices:
        raise ValueError(f"unknown {what} {name!r}; choose from {[*choices]}")
    return choices[name]


@dataclass(frozen=True)
class Checkpoints:
    """Lets one call of `train` or `solve` outlive its process. Give each its own directory.

    SIGTERM, SIGINT and SIGUSR1 then make it write a checkpoint and raise `Interrupted`.

    Args:
        directory: It keeps the last two.
        every: Steps between checkpoints, with one more at the end. 0 writes one only for a signal.
        resume: Goes on from the newest, if there is one, on any number of ranks.
    """

    directory: FilePath
    every: int = 0
    resume: bool = False


@dataclass(frozen=True)
class Refinement:
    """Moves points to where the residual is large, in the same way on any number of ranks.

    Args:
        method: "rar" adds the candidates with the largest residuals. "rad" replaces the interior
            points with candidates that are drawn by their residuals, and "rar_d" adds such.
        period: In steps.
        candidates: New interior points to choose from; 0 is ten times `num_domain`.
        count: How many "rar" and "rar_d" add.
        k: With ε the residual's norm, points are drawn in proportion to ε^k / mean(ε^k) + c.
        c: See `k`.
    """

    method: str
    period: int = 1000
    candidates: int = 0
    count: int = 10
    k: float = 1
    c: float = 1

    def _for_library(self) -> _core.Refinement:
        method = _named(_core.Adaptive.__members__, self.method, "refinement")
        return _core.Refinement(method, *astuple(self)[1:])


@dataclass(frozen=True)
class Balancing:
    """Evens out the terms: each is multiplied by the mean of all terms' pulls over its own.

    Args:
        by: The pull is the term's "gradient_norm", or the mean of the diagonal of its "ntk".
        period: In steps.
        momentum: The share of the old factors that an update keeps.
    """

    by: str = "gradient_norm"
    period: int = 1000
    momentum: float = 0.9

    def _for_library(self) -> _core.Balancing:
        by = _named(_core.Balance.__members__, self.by, "balancing")
        return _core.Balancing(by, self.period, self.momentum)


@dataclass(frozen=True)
class Attention:
    """Multiplies the residual r at each point by a λ, from 1 on: λ ← gamma·λ + eta·|r| / max |r|.

    The residuals are looked at once in `period` steps, and count for all of them.
    """

    gamma: float = 0.999
    eta: float = 0.01
    period: int = 10


@dataclass(frozen=True)
class Causality:
    """Multiplies the loss in each of equal `slices` of time by exp(−epsilon · that of the earlier).

    The factors are renewed every `period` steps, and for new points.
    """

    epsilon: float = 1
    slices: int = 32
    period: int = 10


class Stage:
    """One optimiser's part in `Model.solve`. It ends after `iterations`, or once it gains little.

    The other arguments are as those of `Model.compile`.
    """

    def __init__(
        self,
        optimizer: str,
        iterations: int | None = None,
        lr: float | None = None,
        decay: Sequence[Any] | None = None,
        **options: Any,
    ) -> None:
        self._core = _core.Stage(optimizers._make(optimizer, lr, decay, options), iterations or 0)
