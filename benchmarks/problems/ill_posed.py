"""Problems with no solution or with many, which `solve` should not report as solved."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

import pinn as dde
from pinn.geometry import Disk, Interval, Rectangle

from .case import Case, by_name, d, d2, laplacian, over_time


def balanced_fluxes() -> Case:
    """Heat leaves a copper plate as fast as it enters, so any constant may be added to T."""
    k, flux, width, height = 400.0, 5e4, 0.2, 0.1
    plate = Rectangle([0, 0], [width, height])
    conditions = [
        dde.NeumannBC(plate, lambda x: flux / k * (1 + np.cos(np.pi * x[:, 1:] / height)), "left"),
        dde.NeumannBC(plate, lambda _: -flux / k, "right"),
        dde.NeumannBC(plate, lambda _: 0, "bottom"),
        dde.NeumannBC(plate, lambda _: 0, "top"),
    ]
    return Case(plate, lambda x, T: k * laplacian(T, x), conditions, None)


def unbalanced_fluxes() -> Case:
    """A fuel pellet sheds only 80% of the heat that it makes, so it has no steady state."""
    k, heating, radius = 3.0, 3e8, 4.1e-3
    pellet = Disk([0, 0], radius)
    cooling = dde.NeumannBC(pellet, lambda _: -0.8 * heating * radius / (2 * k))
    return Case(pellet, lambda x, T: k * laplacian(T, x) + heating, [cooling], None)


def no_initial_condition() -> Case:
    """A concrete wall has a temperature on both faces, but may start from any profile."""
    diffusivity = 7e-7

    def heat(x: Tensor, T: Tensor) -> Tensor:
        return d(T, x, 0, 1) - diffusivity * d2(T, x)

    wall = over_time(Interval(0, 0.2), 4 * 3600)
    conditions = [
        dde.DirichletBC(wall, lambda _: 293.0, "left"),
        dde.DirichletBC(wall, lambda _: 268.0, "right"),
    ]
    return Case(wall, heat, conditions, None)


def no_initial_velocity() -> Case:
    """A guitar string has an initial shape, but may start with any velocity."""
    tension, density, length = 72.0, 4e-4, 0.65

    def wave(x: Tensor, w: Tensor) -> Tensor:
        return density * d2(w, x, 1) - tension * d2(w, x, 0)

    string = over_time(Interval(0, length), 4e-3)
    conditions = [
        dde.DirichletBC(string, lambda _: 0),
        dde.IC(string, lambda x: 2e-3 * np.sin(np.pi * x[:, :1] / length)),
    ]
    return Case(string, wave, conditions, None)


def missing_boundary() -> Case:
    """An aquifer has a condition on three sides, so the head on the fourth is free."""
    transmissivity, recharge = 5e-3, 6e-9
    aquifer = Rectangle([0, 0], [3000, 2000])
    conditions = [
        dde.DirichletBC(aquifer, lambda _: 42.0, "left"),
        dde.NeumannBC(aquifer, lambda _: 0, "bottom"),
        dde.NeumannBC(aquifer, lambda _: 0, "top"),
    ]
    return Case(aquifer, lambda x, h: transmissivity * laplacian(h, x) + recharge, conditions, None)


def contradictory_conditions() -> Case:
    """The hot end of a steel bar is also given a flux, a third more than the bar conducts."""
    k, flux = 45.0, 1.2e4
    bar = Interval(0, 0.5)
    conditions = [
        dde.DirichletBC(bar, lambda _: 400.0, "left"),
        dde.DirichletBC(bar, lambda _: 300.0, "right"),
        dde.NeumannBC(bar, lambda _: flux / k, "left"),
    ]
    return Case(bar, lambda x, T: k * d2(T, x), conditions, None)


def exact_resonance() -> Case:
    """An undamped membrane is driven in its lowest mode at that mode's own frequency."""
    tension, density, pressure, width, height = 2000.0, 0.25, 5.0, 0.4, 0.3
    frequency = math.sqrt(tension / density) * math.hypot(1 / width, 1 / height) / 2

    def helmholtz(x: Tensor, w: Tensor) -> Tensor:
        mode = torch.sin(math.pi * x[:, :1] / width) * torch.sin(math.pi * x[:, 1:] / height)
        inertia = density * (2 * math.pi * frequency) ** 2 * w
        return tension * laplacian(w, x) + inertia + pressure * mode

    membrane = Rectangle([0, 0], [width, height])
    return Case(membrane, helmholtz, [dde.DirichletBC(membrane, lambda _: 0)], None)


def unnormalised_mode() -> Case:
    """A pinned column's buckling mode has no given size, so w = 0 holds at any load."""
    stiffness = 210e9 * 4.5e-6
    load = dde.Variable(8e5, name="load", bounds=(0, 1e7))

    def buckling(x: Tensor, w: Tensor) -> Tensor:
        return stiffness * d2(w, x) + load * w

    column = Interval(0, 3.0)
    return Case(column, buckling, [dde.DirichletBC(column, lambda _: 0)], None, variables=(load,))


ILL_POSED: dict[str, Callable[[], Case]] = by_name(
    balanced_fluxes,
    unbalanced_fluxes,
    no_initial_condition,
    no_initial_velocity,
    missing_boundary,
    contradictory_conditions,
    exact_resonance,
    unnormalised_mode,
)
