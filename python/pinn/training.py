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
    """Checkpoints from which a later process can resume one call of `train` or `solve`.

    Give each call its own directory. With checkpoints, SIGTERM, SIGINT and SIGUSR1 make the call
    write one and raise `Interrupted`.

    Args:
        directory: The folder for the checkpoints, of which the last two are kept.
        every: Steps between checkpoints, with one more at the end. 0 writes one only for a signal.
        resume: Whether to resume from the newest checkpoint, if any, on any number of ranks.
    """

    directory: FilePath
    every: int = 0
    resume: bool = False


@dataclass(frozen=True)
class Refinement:
    """Moves points to where the residual is large, in the same way on any number of ranks.

    Args:
        method: "rar" adds the candidates with the largest residuals. "rad" replaces the interior
            points with candidates that are drawn by their residuals, and "rar_d" adds candidates
            that are drawn in that way.
        period: The number of steps between refinements.
        candidates: The number of new interior points to choose from; 0 is ten times `num_domain`.
        count: The number of points that "rar" and "rar_d" add.
        k: With ε the residual's norm, points are drawn in proportion to ε^k / mean(ε^k) + c.
        c: The constant in the formula under `k`.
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
    """Balances the loss: each term is multiplied by the mean size of all terms over its own.

    Args:
        by: The measure of a term's size: its "gradient_norm", or the mean diagonal of its "ntk".
        period: The number of steps between updates of the factors.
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
    """Multiplies the residual r at each point by a weight λ, which starts at 1.

    The update is λ ← gamma·λ + eta·|r| / max |r|. The residuals are evaluated once in `period`
    steps, and count for all of those steps.
    """

    gamma: float = 0.999
    eta: float = 0.01
    period: int = 10


@dataclass(frozen=True)
class Causality:
    """Cuts time into equal `slices`, and weights each by exp(−epsilon · earlier slices' loss).

    The factors are renewed every `period` steps, and for new points.
    """

    epsilon: float = 1
    slices: int = 32
    period: int = 10


class Stage:
    """One optimiser's part in `Model.solve`. It ends after `iterations`, or once it gains little.

    The other arguments mean what they do in `Model.compile`.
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
