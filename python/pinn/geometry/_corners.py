"""Re-entrant corners, at which the gradient of most solutions is infinite."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core


@dataclass(frozen=True)
class Corner:
    """A corner in the plane, or a straight edge in space, around which a shape spans over 180°.

    Attributes:
        point: The corner itself, or any point on the line of the edge.
        gap: A vector from `point` that bisects the gap between the two faces, and stays outside the
            shape.
        edge: The direction of the edge; empty in the plane.
        angle: The angle that the shape spans, in radians. A solution grows from the corner as
            r^(π / angle). Where a Dirichlet condition meets a Neumann condition, it behaves as if
            the angle were doubled.
    """

    point: Sequence[float]
    gap: Sequence[float]
    edge: Sequence[float]
    angle: float


def corners_like(corners: Sequence[_core.Corner]) -> list[Corner]:
    return [Corner(one.point, one.gap, one.edge, one.angle) for one in corners]
