"""Draws the manual's pictures: ./run exec python tools/pictures.py

The gallery and the README's picture are of what the examples have left in results/.
"""

from pathlib import Path

import h5py
import numpy as np
import torch
from matplotlib import pyplot
from matplotlib.patches import Rectangle

import pinn as dde
from pinn import plots
from pinn.geometry import Partition

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"


def partitions() -> None:
    square = dde.geometry.Rectangle([0, 0], [1, 1])
    plate = square - dde.geometry.Disk([0.65, 0.6], 0.28)
    even, holed = (shape.random_points(1500, "Sobol") for shape in (square, plate))
    cases = {
        "grid": (Partition.grid(square, [4, 4]), even),
        "bisection": (Partition.bisection(plate, 12), holed),
        "bisection of points": (Partition.bisection(square, 16, points=even**3), even**3),
        "layers": (Partition.layers(square, [[], [0.2, 0.35, 0.8]]), even),
    }
    figure, panels = pyplot.subplots(1, len(cases), figsize=(10, 2.8), layout="constrained")
    for panel, (title, (partition, x)) in zip(panels, cases.items(), strict=True):
        panel.scatter(*x.T, 4, partition.locate(x) % 10, cmap="tab10", vmax=10, linewidths=0)
        for lower, upper in partition.boxes:
            panel.add_patch(Rectangle(lower, *(upper - lower), fill=False))
        panel.set(title=title, aspect=1)
        panel.axis("off")
    figure.savefig(IMAGES / "partitions.png", dpi=80)


def windows() -> None:
    """Each is the solution where one network is 1 and the others are 0."""
    partition = Partition.grid(dde.geometry.Interval(0, 1), [4], overlap=0.6)
    net = dde.nn.Decomposed(dde.nn.FNN([1, 1], "tanh"), partition)
    x = torch.linspace(0, 1, 400)[:, None]
    figure, panel = pyplot.subplots(figsize=(7, 1.6), layout="constrained")
    for biases in torch.eye(len(partition)):
        net.weights.data = torch.stack([0 * biases, biases], 1).flatten()
        panel.fill_between(x[:, 0], net(x).detach()[:, 0], alpha=0.4)
    panel.set(xticks=np.unique(partition.boxes), yticks=[0, 1], xlim=(0, 1), ylim=(0, 1.05))
    figure.savefig(IMAGES / "windows.png", dpi=80)


def gallery() -> None:
    """The first component, of the examples with one or two axes."""
    fields = {}
    for source in sorted((IMAGES.parents[1] / "examples").glob("*.cpp")):
        with h5py.File(f"results/{source.stem}/solution.h5") as file:
            if file["x"].shape[1] <= 2:
                fields[source.stem] = file["x"][()], file["u"][()]
    figure = pyplot.figure(figsize=(11, 8), layout="constrained")
    for number, (name, (x, u)) in enumerate(fields.items(), 1):
        panel = figure.add_subplot(4, 4, number, title=name, xticks=[], yticks=[])
        if x.shape[1] == 1:
            panel.plot(x, u)
        else:
            sides = [len(np.unique(axis)) for axis in x.T]
            cells = [np.unique(axis, return_inverse=True)[1] for axis in x.T]
            image = np.full(sides, np.nan)
            image[cells[0], cells[1]] = u[:, 0]
            panel.imshow(image.T, "RdBu_r", origin="lower", aspect="auto")
    figure.savefig(IMAGES / "gallery.png", dpi=70)


if __name__ == "__main__":
    partitions()
    windows()
    gallery()
    plots.solution("results/hot_pipe", IMAGES / "hot_pipe.png")
