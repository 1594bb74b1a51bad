"""Physics-informed neural networks, in DeepXDE's spelling: `import pinn as dde`."""

import sys as _sys

from . import _loader  # isort: skip  # noqa: F401  It must come before all that uses the library.

from . import (
    _compat,
    _ranks,
    backend,
    callbacks,
    config,
    data,
    geometry,
    grad,
    icbc,
    metrics,
    nn,
    optimizers,
    utils,
)
from ._core import __version__
from ._errors import Interrupted, Unsupported
from .icbc import (
    IC,
    DirichletBC,
    Interface2DBC,
    NeumannBC,
    OperatorBC,
    PeriodicBC,
    PointSetBC,
    PointSetOperatorBC,
    RobinBC,
)
from .model import Model
from .training import Checkpoints, Refinement, Stage
from .utils import saveplot
from .variable import Variable

maps, gradients = nn, grad

__all__ = [
    "IC",
    "Checkpoints",
    "DirichletBC",
    "Interface2DBC",
    "Interrupted",
    "Model",
    "NeumannBC",
    "OperatorBC",
    "PeriodicBC",
    "PointSetBC",
    "PointSetOperatorBC",
    "Refinement",
    "RobinBC",
    "Stage",
    "Unsupported",
    "Variable",
    "__version__",
    "backend",
    "callbacks",
    "config",
    "data",
    "geometry",
    "grad",
    "gradients",
    "icbc",
    "maps",
    "metrics",
    "nn",
    "optimizers",
    "saveplot",
    "utils",
]

_compat.install(_sys.modules[__name__])
_ranks.join()
