"""The optimisers that `Model.compile` takes by name, and L-BFGS's settings."""

from collections.abc import Sequence
from typing import Any

import torch

from . import _core
from ._errors import Unsupported

__all__ = ["LBFGS_options", "is_external_optimizer", "set_LBFGS_options"]

LBFGS_options: dict[str, Any] = {}

_NAMES = ["auto", "adam", "adamw", "L-BFGS", "gauss-newton", "ssbroyden", "ssbfgs", "soap"]
_DECAYS = {
    "inverse time": _core.DecayKind.inverse_time,
    "step": _core.DecayKind.staircase,
    "cosine": _core.DecayKind.cosine,
    "exponential": _core.DecayKind.exponential,
}


def set_LBFGS_options(
    maxcor: int = 100,
    ftol: float = 0,
    gtol: float = 1e-8,
    maxiter: int = 15000,
    maxfun: int | None = None,
    maxls: int = 50,
) -> None:
    """Sets the options of L-BFGS for the models that are compiled afterwards.

    Args:
        maxcor: How many past steps shape the next.
        ftol: L-BFGS stops once a step lowers the loss by no more than this fraction of it.
        gtol: L-BFGS stops once no entry of the gradient is larger than this.
        maxiter: The most iterations in one call of `train`.
        maxfun: The most loss evaluations in one call of `train`; by default 1.25·maxiter + maxls.
        maxls: The most loss evaluations in one line search.
    """
    maxfun = int(1.25 * maxiter) + maxls if maxfun is None else maxfun
    LBFGS_options.update(
        maxcor=maxcor, ftol=ftol, gtol=gtol, maxiter=maxiter, maxfun=maxfun, maxls=maxls
    )


def is_external_optimizer(optimizer: str) -> bool:
    """Returns whether `optimizer` names L-BFGS, whose iterations `set_LBFGS_options` sets."""
    return optimizer.lower() in ("l-bfgs", "l-bfgs-b", "lbfgs")


def _decay(decay: Sequence[Any] | None, lr: float, warmup: int) -> _core.Decay:
    name, *numbers = decay or ("exponential", 0, 1)
    if name not in _DECAYS:
        raise Unsupported(f"pinn has no decay {name!r}; choose from {list(_DECAYS)}")
    if name == "exponential" and len(numbers) == 1:
        numbers = [1, *numbers]
    if len(numbers) != 2:
        raise ValueError(f"the decay {name!r} takes a number of steps and a rate, not {numbers}")
    steps, rate = numbers
    return _core.Decay(int(steps), rate / lr if name == "cosine" else rate, _DECAYS[name], warmup)


def _with_defaults(
    name: str, lr: float | None, decay: Sequence[Any] | None, options: dict[str, Any]
) -> Any:
    """Returns the library's settings for the optimiser `name`.

    It removes "warmup" from `options`, because the library makes that a part of the decay.
    """
    chosen: Any
    if is_external_optimizer(name):
        chosen = _core.LBFGS()
        chosen.memory, chosen.max_line_search = LBFGS_options["maxcor"], LBFGS_options["maxls"]
        chosen.ftol, chosen.gtol = LBFGS_options["ftol"], LBFGS_options["gtol"]
    elif name in ("gauss-newton", "auto"):
        chosen = _core.GaussNewton()
    elif name in ("ssbroyden", "ssbfgs"):
        chosen = _core.SSBroyden()
        chosen.bfgs = name == "ssbfgs"
    elif name == "soap":
        chosen = _core.SOAP()
        chosen.lr = chosen.lr if lr is None else lr
        chosen.decay = _decay(decay, chosen.lr, options.pop("warmup", 100))
    elif name in ("adam", "adamw"):
        if lr is None:
            raise ValueError(f"{name} needs a learning rate: compile({name!r}, lr=1e-3)")
        chosen = _core.Adam()
        chosen.lr, chosen.decay = lr, _decay(decay, lr, options.pop("warmup", 0))
        chosen.weight_decay = 0.01 if name == "adamw" else 0
    else:
        raise Unsupported(f"pinn has no optimiser {name!r}; choose from {_NAMES}")
    return chosen


def _settings_of(
    given: torch.optim.Optimizer, net: torch.nn.Module, options: dict[str, Any]
) -> tuple[str, float, dict[str, Any]]:
    """Returns the name, learning rate and options of the pinn optimiser that matches `given`."""
    group = given.param_groups[0]
    is_decoupled = type(given) is torch.optim.AdamW or group.get("decoupled_weight_decay")
    listed = set(map(id, group["params"]))
    if (
        type(given) not in (torch.optim.Adam, torch.optim.AdamW)
        or len(given.param_groups) > 1
        or any(weight.requires_grad and id(weight) not in listed for weight in net.parameters())
        or group["amsgrad"]
        or group["maximize"]
        or (group["weight_decay"] and not is_decoupled)
    ):
        raise Unsupported(
            "pinn runs its own optimisers: give compile the name of one, or a plain Adam or AdamW "
            "with all weights in one group"
        )
    own = dict(zip(("beta1", "beta2"), group["betas"], strict=True))
    own |= {"epsilon": group["eps"], "weight_decay": group["weight_decay"]}
    return "adam", float(group["lr"]), own | options


def _make(
    name: str, lr: float | None, decay: Sequence[Any] | None, options: dict[str, Any]
) -> _core.Optimizer:
    if not isinstance(name, str):
        raise Unsupported("pinn runs its own optimisers: give compile the name of one")
    chosen = _with_defaults(name.lower(), lr, decay, options)
    for option, value in options.items():
        if not hasattr(chosen, option):
            known = [known for known in dir(chosen) if not known.startswith("_")]
            raise TypeError(f"{name} has no option {option!r}; it has {known}")
        setattr(chosen, option, value)
    return _core.Optimizer(chosen)


set_LBFGS_options()
