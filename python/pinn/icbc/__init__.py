"""Boundary and initial conditions, and observations. Each is one term of the loss.

A predicate is called as `on_boundary(x, flag)` for each point, with a NumPy row and whether that is
on the boundary. The name of a part of the boundary can take its place. A value `func(X)` gets
NumPy points (N, dim), and gives shape (N, 1), (N) or a number.
"""

from ._boundary import BC, IC, DirichletBC, NeumannBC, OperatorBC, RobinBC
from ._integrals import Integral, IntegralBC
from ._pairs import Interface2DBC, PeriodicBC
from ._point_sets import PointSetBC, PointSetOperatorBC

__all__ = [
    "BC",
    "IC",
    "DirichletBC",
    "Integral",
    "IntegralBC",
    "Interface2DBC",
    "NeumannBC",
    "OperatorBC",
    "PeriodicBC",
    "PointSetBC",
    "PointSetOperatorBC",
    "RobinBC",
]
