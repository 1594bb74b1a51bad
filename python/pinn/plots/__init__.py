"""Pictures of a run: `import pinn.plots`.

Each function takes a `Model`, or the folder of a run in either language. It returns a figure of
pyplot's, and saves it if `path` is given. None involves another rank.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from .. import _ranks
from .._types import FilePath
from ._fields import draw_fields
from ._sources import Source, curves_of, fields_of

__all__ = ["error", "losses", "points", "residual", "save_all", "solution"]


class _NotThere(ValueError):
    """The run has nothing to draw this from."""


def _finished(figure: Figure, path: FilePath | None) -> Figure:
    if path is not None and _ranks.rank() == 0:
        figure.savefig(path, dpi=130, bbox_inches="tight")
    return figure


def losses(source: Source, path: FilePath | None = None) -> Figure:
    """The training and test loss, its terms, and the metrics, against the step."""
    curves = curves_of(source)
    if not len(curves.steps):
        raise _NotThere("the run has no history")
    figure, axes = pyplot.subplots(figsize=(7, 4.2), layout="constrained")
    for name, values in curves.totals.items():
        axes.semilogy(curves.steps, values, label=name, linewidth=2, marker=".")
    for style, group in (("-", curves.terms), ("--", curves.metrics)):
        for name, values in group.items():
            axes.semilogy(curves.steps, values, style, label=name, linewidth=1, alpha=0.8)
    axes.set_xlabel("step")
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside right upper", fontsize="small").get_texts():
        text.set_parse_math(False)
    return _finished(figure, path)


def solution(source: Source, path: FilePath | None = None) -> Figure:
    """Each component: a curve in 1D, a map in 2D, and slices in time or along further axes."""
    fields = fields_of(source)
    return _finished(draw_fields(fields, fields.u, "u", reference=fields.exact), path)


def error(source: Source, path: FilePath | None = None) -> Figure:
    """The solution minus the true one."""
    fields = fields_of(source)
    if fields.exact is None:
        raise _NotThere("the run has no true solution")
    return _finished(draw_fields(fields, fields.u - fields.exact, "error", signed=True), path)


def residual(source: Source, path: FilePath | None = None) -> Figure:
    """Each equation's residual."""
    fields = fields_of(source, with_residual=True)
    if fields.residual is None:
        raise _NotThere("the run has no residual")
    return _finished(draw_fields(fields, fields.residual, "residual", signed=True), path)


def points(source: Source, path: FilePath | None = None) -> Figure:
    """The training points along the first two axes, coloured by their rank, and any subdomains."""
    fields = fields_of(source)
    if fields.points is None or fields.owners is None:
        raise _NotThere("the run has no training points")
    is_flat = fields.points.shape[1] == 1
    figure, axes = pyplot.subplots(figsize=(5.5, 4.5), layout="constrained")
    size = min(12, 20_000 / len(fields.points))
    owners = np.unique(fields.owners)
    for owner in owners:
        own = fields.points[fields.owners == owner]
        heights = np.full(len(own), owner) if is_flat else own[:, 1]
        axes.scatter(own[:, 0], heights, size, linewidths=0, label=f"rank {owner}")
    for lower, upper in () if fields.subdomains is None else fields.subdomains:
        bottom, top = (-0.5, owners.max() + 0.5) if is_flat else (lower[1], upper[1])
        corner, sides = (lower[0], bottom), (upper[0] - lower[0], top - bottom)
        axes.add_patch(Rectangle(corner, *sides, fill=False, linewidth=0.7))
    axes.set(xlabel=fields.axis_name(0), ylabel="rank" if is_flat else fields.axis_name(1))
    if len(owners) <= 16:
        figure.legend(loc="outside right upper", fontsize="small")
    return _finished(figure, path)


def save_all(source: Source, folder: FilePath) -> list[Path]:
    """Writes every picture that the run has the data for, as NAME.png."""
    pictures: list[Callable[[Source], Figure]] = [solution, error, residual, points, losses]
    paths = []
    for picture in pictures:
        try:
            figure = picture(source)
        except _NotThere:
            continue
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths.append(Path(folder) / f"{picture.__name__}.png")
        pyplot.close(_finished(figure, paths[-1]))
    return paths
