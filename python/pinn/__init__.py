"""Physics-informed neural networks. Python has the geometry; training is in the C++ library."""

from . import geometry
from ._core import __version__

__all__ = ["__version__", "geometry"]
