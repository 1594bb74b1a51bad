"""Options of `Model.compile`, `train` and `solve` that DeepXDE lacks."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from . import _core, optimizers
from ._types import FilePath

__all__ = ["Attention", "Balancing", "Causality", "Checkpoints", "Refinement", "Stage"]


@dataclass(frozen=True)
class Checkpoints:
    """Lets one call of `train` outlive its process. Give each call a directory of its own.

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
        methods = _core.Adaptive.__members__
        if self.method not in methods:
            raise ValueError(f"unknown refinement {self.method!r}; choose from {[*methods]}")
        return _core.Refinement(methods[self.method], *astuple(self)[1:])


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
        measures = _core.Balance.__members__
        if self.by not in measures:
            raise ValueError(f"unknown balancing {self.by!r}; choose from {[*measures]}")
        return _core.Balancing(measures[self.by], self.period, self.momentum)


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
