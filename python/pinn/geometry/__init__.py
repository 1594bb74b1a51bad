"""Shapes and their samplers. Points are rows of an array: space coordinates, then time."""

from ._base import Shape
from ._corners import Corner
from ._interface import CSGDifference, CSGIntersection, CSGUnion, Geometry
from ._partition import Partition
from ._primitives import (
    Cuboid,
    Cylinder,
    Disk,
    Ellipse,
    Hypercube,
    Hypersphere,
    Interval,
    Mesh,
    PointCloud,
    Polygon,
    Rectangle,
    Sphere,
    StarShaped,
    Triangle,
)
from ._products import GeometryXParameters, GeometryXTime, TimeDomain

__all__ = [
    "CSGDifference",
    "CSGIntersection",
    "CSGUnion",
    "Corner",
    "Cuboid",
    "Cylinder",
    "Disk",
    "Ellipse",
    "Geometry",
    "GeometryXParameters",
    "GeometryXTime",
    "Hypercube",
    "Hypersphere",
    "Interval",
    "Mesh",
    "Partition",
    "PointCloud",
    "Polygon",
    "Rectangle",
    "Shape",
    "Sphere",
    "StarShaped",
    "TimeDomain",
    "Triangle",
]
