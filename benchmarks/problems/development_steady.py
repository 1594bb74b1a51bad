"""The development problems that have no time axis."""

import math

import numpy as np
import torch
from torch import Tensor

import pinn as dde
from pinn.geometry import Disk, GeometryXParameters, Interval, Rectangle

from .case import (
    ATMOSPHERE,
    Array,
    Case,
    bessel_i0,
    columns,
    component_of,
    d,
    d2,
    divergence,
    laplacian,
    navier_stokes,
    radius_of,
)


def rail_on_ballast() -> Case:
    """A uniformly loaded rail on an elastic foundation has one end clamped and one pinned."""
    stiffness, foundation, load, length = 210e9 * 3.04e-5, 4e7, 6e4, 6.0
    roots = (foundation / (4 * stiffness)) ** 0.25 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    at_end = np.exp(roots * length)
    ends = np.array([np.ones(4), roots, at_end, roots**2 * at_end])
    weights = np.linalg.solve(ends, [-1, 0, -1, 0])

    def deflection(x: Array) -> Array:
        modes = sum(w * np.exp(root * x) for w, root in zip(weights, roots, strict=True))
        return np.asarray(load / foundation * (1 + np.real(modes)))

    def bending(x: Tensor, w: Tensor) -> Tensor:
        return stiffness * d2(d2(w, x), x) + foundation * w - load

    rail = Interval(0, length)
    conditions = [
        dde.DirichletBC(rail, lambda _: 0),
        dde.NeumannBC(rail, lambda _: 0, "left"),
        dde.OperatorBC(rail, lambda x, w, _: stiffness * d2(w, x), "right"),
    ]
    return Case(rail, bending, conditions, deflection)


def double_layer() -> Case:
    """Salt water screens an electrode at 100 mV, by the Poisson-Boltzmann equation."""
    permittivity, charge, thermal_voltage = 78.5 * 8.854e-12, 1.602e-19, 0.025693
    ions, electrode, depth = 10 * 6.022e23, 0.1, 30e-9
    debye = math.sqrt(permittivity * thermal_voltage / (2 * ions * charge))

    def potential(x: Array) -> Array:
        surface = math.tanh(electrode / (4 * thermal_voltage))
        return 4 * thermal_voltage * np.arctanh(surface * np.exp(-x / debye))

    def gauss(x: Tensor, phi: Tensor) -> Tensor:
        return permittivity * d2(phi, x) - 2 * ions * charge * torch.sinh(phi / thermal_voltage)

    water = Interval(0, depth)
    return Case(water, gauss, [dde.DirichletBC(water, potential)], potential)


def silicon_die() -> Case:
    """A hot spot heats a die whose conductivity falls as 1/T, above a sink at 300 K."""
    k_300, sink, width, thickness, mean_flux = 148.0, 300.0, 2e-3, 0.5e-3, 1e7
    wavenumber = math.pi / width

    def temperature(x: Array) -> Array:
        along, up = columns(x)
        spread = np.sinh(wavenumber * up) / (wavenumber * math.cosh(wavenumber * thickness))
        kirchhoff = mean_flux * (up + np.cos(wavenumber * along) * spread)
        return sink * np.exp(kirchhoff / (k_300 * 300))

    def conductivity(T: Tensor) -> Tensor:
        return k_300 * 300 * T.reciprocal()

    def heating(x: Tensor, T: Tensor, _: Array) -> Tensor:
        return conductivity(T) * d(T, x, 0, 1) - mean_flux * (1 + torch.cos(wavenumber * x[:, :1]))

    die = Rectangle([0, 0], [width, thickness])
    conditions = [
        dde.DirichletBC(die, lambda _: sink, "bottom"),
        dde.NeumannBC(die, lambda _: 0, "left"),
        dde.NeumannBC(die, lambda _: 0, "right"),
        dde.OperatorBC(die, heating, "top"),
    ]
    return Case(die, lambda x, T: divergence(conductivity(T), T, x), conditions, temperature)


def radiating_rod() -> Case:
    """Eddy currents heat a steel rod in a vacuum, and it cools by radiation alone."""
    k, radius, rim_heating, walls = 27.0, 0.025, 1.2e7, 300.0
    emission = 0.8 * 5.670374e-8
    surface = math.pow(walls**4 + rim_heating * radius / (4 * emission), 0.25)

    def temperature(x: Array) -> Array:
        return surface + rim_heating * radius**2 / (16 * k) * (1 - (radius_of(x) / radius) ** 4)

    def heat(x: Tensor, T: Tensor) -> Tensor:
        return k * laplacian(T, x) + rim_heating * x.square().sum(1, keepdim=True) / radius**2

    rod = Disk([0, 0], radius)
    radiation = dde.RobinBC(rod, lambda _, T: -emission / k * (T**4 - walls**4))
    return Case(rod, heat, [radiation], temperature)


def transpiration_cooling() -> Case:
    """Air seeps through a porous wall towards its hot face, at a Péclet number of 40."""
    k, heat_capacity, mass_flux, thickness, height = 1.5, 1005.0, 3.0, 0.02, 0.04
    coolant, rise, ripple = 300.0, 700.0, 150.0
    rate, wavenumber = mass_flux * heat_capacity / k, math.pi / height

    def layer(depth: Array, transverse: float) -> Array:
        root = math.hypot(rate / 2, transverse)
        growth = np.sinh(root * depth) / math.sinh(root * thickness)
        return np.asarray(np.exp(rate / 2 * (depth - thickness)) * growth)

    def hot_face(x: Array) -> Array:
        return coolant + rise + ripple * np.cos(wavenumber * x[:, 1:])

    def temperature(x: Array) -> Array:
        depth, y = columns(x)
        varying = ripple * layer(depth, wavenumber) * np.cos(wavenumber * y)
        return coolant + rise * layer(depth, 0) + varying

    def heat(x: Tensor, T: Tensor) -> Tensor:
        return mass_flux * heat_capacity * d(T, x, 0, 0) - k * laplacian(T, x)

    wall = Rectangle([0, 0], [thickness, height])
    conditions = [
        dde.DirichletBC(wall, lambda _: coolant, "left"),
        dde.DirichletBC(wall, hot_face, "right"),
        dde.NeumannBC(wall, lambda _: 0, "bottom"),
        dde.NeumannBC(wall, lambda _: 0, "top"),
    ]
    return Case(wall, heat, conditions, temperature)


def eccentric_cable() -> Case:
    """A conductor at 20 kV lies off the centre of its earthed sheath, in polyethylene."""
    permittivity, voltage, inner, outer, offset = 2.3 * 8.854e-12, 20e3, 5e-3, 15e-3, 3e-3
    # The field is that of two line charges, which are each other's images in both circles.
    middle = (outer**2 - inner**2 + offset**2) / (2 * offset)
    near = middle - math.sqrt(middle**2 - outer**2)
    far = outer**2 / near

    def line_charges(x: Array) -> Array:
        a, b = columns(x)
        return np.log(np.hypot(a - far, b) * near / (np.hypot(a - near, b) * outer))

    def potential(x: Array) -> Array:
        return voltage / float(line_charges(np.array([[offset, inner]])).item()) * line_charges(x)

    cable = Disk([0, 0], outer).named("sheath") - Disk([offset, 0], inner).named("conductor")
    conditions = [
        dde.DirichletBC(cable, lambda _: voltage, "conductor"),
        dde.DirichletBC(cable, lambda _: 0, "sheath"),
    ]
    return Case(cable, lambda x, phi: permittivity * laplacian(phi, x), conditions, potential)


def pressure_vessel() -> Case:
    """A quarter of a thick steel cylinder carries 100 MPa in its bore, in plane strain."""
    young, poisson, pressure, inner, outer = 210e9, 0.3, 100e6, 0.1, 0.2
    shear = young / (2 + 2 * poisson)
    lame = 2 * shear * poisson / (1 - 2 * poisson)

    def displacement(x: Array) -> Array:
        strain = pressure * inner**2 / (2 * shear * (outer**2 - inner**2))
        return np.asarray(strain * (1 - 2 * poisson + outer**2 / radius_of(x) ** 2) * x)

    def stress(x: Tensor, u: Tensor, i: int, j: int) -> Tensor:
        deviation = shear * (d(u, x, i, j) + d(u, x, j, i))
        return deviation + lame * (d(u, x, 0, 0) + d(u, x, 1, 1)) if i == j else deviation

    def balance(x: Tensor, u: Tensor) -> list[Tensor]:
        return [d(stress(x, u, i, 0), x, 0, 0) + d(stress(x, u, i, 1), x, 0, 1) for i in (0, 1)]

    def pressed(part: str, radius: float, load: float, i: int) -> dde.OperatorBC:
        def traction(x: Tensor, u: Tensor, _: Array) -> Tensor:
            n = columns(x / radius)
            return stress(x, u, i, 0) * n[0] + stress(x, u, i, 1) * n[1] + load * n[i]

        return dde.OperatorBC(wall, traction, part)

    ring = Disk([0, 0], outer).named("outside") - Disk([0, 0], inner).named("bore")
    wall = ring & Rectangle([0, 0], [2 * outer, 2 * outer])
    conditions = [
        dde.DirichletBC(wall, lambda _: 0, "left", component=0),
        dde.DirichletBC(wall, lambda _: 0, "bottom", component=1),
        dde.OperatorBC(wall, lambda x, u, _: stress(x, u, 0, 1), "left"),
        dde.OperatorBC(wall, lambda x, u, _: stress(x, u, 0, 1), "bottom"),
        *(pressed("bore", inner, pressure, i) for i in (0, 1)),
        *(pressed("outside", outer, 0, i) for i in (0, 1)),
    ]
    return Case(wall, balance, conditions, displacement, outputs=2)


def grid_wake() -> Case:
    """Water passes a grid at a Reynolds number of 40, which is Kovasznay's flow."""
    density, viscosity, speed, pitch = 998.0, 1.002e-3, 0.01, 4e-3
    wavenumber, half_rate = 2 * math.pi / pitch, density * speed / (2 * viscosity)
    rate = half_rate - math.hypot(half_rate, wavenumber)

    def flow(x: Array) -> Array:
        decay, phase = np.exp(rate * x[:, :1]), wavenumber * x[:, 1:]
        u = speed * (1 - decay * np.cos(phase))
        v = speed * rate / wavenumber * decay * np.sin(phase)
        return np.hstack([u, v, density * speed**2 / 2 * (1 - decay**2)])

    wake = Rectangle([0, -pitch / 2], [1.5 * pitch, pitch])
    conditions = [
        dde.DirichletBC(wake, component_of(flow, 0), component=0),
        dde.DirichletBC(wake, component_of(flow, 1), component=1),
        dde.DirichletBC(wake, component_of(flow, 2), "right", component=2),
    ]
    return Case(
        wake, lambda x, y: navier_stokes(x, y, density, viscosity), conditions, flow, outputs=3
    )


def hartmann_channel() -> Case:
    """Liquid gallium flows across a magnetic field to an open outlet, with no cross flow."""
    density, viscosity, conductivity, field = 6095.0, 1.9e-3, 3.7e6, 0.12
    half_gap, length, gradient = 1e-3, 8e-3, 250.0
    drag = conductivity * field**2
    rate = math.sqrt(drag / viscosity)

    def flow(x: Array) -> Array:
        along, across = columns(x)
        u = gradient / drag * (1 - np.cosh(rate * across) / math.cosh(rate * half_gap))
        return np.hstack([u, 0 * u, ATMOSPHERE + gradient * (length - along)])

    def balance(x: Tensor, y: Tensor) -> list[Tensor]:
        along, across, continuity = navier_stokes(x, y, density, viscosity)
        return [along + drag * y[:, :1], across, continuity]

    channel = Rectangle([0, -half_gap], [length, half_gap])
    conditions = [
        dde.DirichletBC(channel, component_of(flow, 0), "left", component=0),
        dde.DirichletBC(channel, lambda _: 0, "bottom", component=0),
        dde.DirichletBC(channel, lambda _: 0, "top", component=0),
        dde.DirichletBC(channel, lambda _: 0, component=1),
        dde.DirichletBC(channel, lambda _: ATMOSPHERE, "right", component=2),
    ]
    return Case(channel, balance, conditions, flow, outputs=3)


def catalyst_pellet() -> Case:
    """A gas diffuses into a cylindrical pellet and reacts, for a range of rate constants."""
    diffusivity, radius, outside = 1e-6, 2e-3, 12.0

    def concentration(x: Array) -> Array:
        square = x[:, 2:] / diffusivity
        profile = bessel_i0(square * radius_of(x) ** 2) / bessel_i0(square * radius**2)
        return np.asarray(outside * profile)

    def balance(x: Tensor, c: Tensor) -> Tensor:
        return diffusivity * laplacian(c, x) - x[:, 2:] * c

    pellet = GeometryXParameters(Disk([0, 0], radius), [0.25], [6.0])
    return Case(pellet, balance, [dde.DirichletBC(pellet, lambda _: outside)], concentration)
