"""Problems that are held out from the tuning of `solve`, to check that it generalises."""

import cmath
import math
from collections.abc import Callable

import numpy as np
from torch import Tensor

import pinn as dde
from pinn.geometry import Cuboid, Disk, GeometryXParameters, Interval, Rectangle, TimeDomain

from .case import (
    ATMOSPHERE,
    YEAR,
    Array,
    Case,
    bessel_i0,
    by_name,
    columns,
    d,
    d2,
    laplacian,
    navier_stokes,
    over_time,
    radius_of,
    starts_at_rest,
)


def sounding_rocket() -> Case:
    """The height, speed and mass of a rocket change as it burns fuel against gravity."""
    thrust, exhaust_speed, gravity, launch_mass = 70e3, 2300.0, 9.81, 1250.0
    burn_rate = thrust / exhaust_speed

    def state(t: Array) -> Array:
        mass = launch_mass - burn_rate * t
        boost = exhaust_speed * np.log(launch_mass / mass)
        height = exhaust_speed * t - mass / burn_rate * boost - gravity * t**2 / 2
        return np.hstack([height, boost - gravity * t, mass])

    def motion(t: Tensor, y: Tensor) -> list[Tensor]:
        _, speed, mass = columns(y)
        return [
            d(y, t, 0, 0) - speed,
            d(y, t, 1, 0) - thrust / mass + gravity,
            d(y, t, 2, 0) + burn_rate,
        ]

    burn = TimeDomain(0, 32)
    conditions = [
        dde.IC(burn, lambda _: 0, component=0),
        dde.IC(burn, lambda _: 0, component=1),
        dde.IC(burn, lambda _: launch_mass, component=2),
    ]
    return Case(burn, motion, conditions, state, outputs=3)


def sensor_diaphragm() -> Case:
    """Pressure bends a clamped polysilicon diaphragm that has residual tension."""
    young, poisson, thickness, radius, pressure = 160e9, 0.22, 3e-6, 250e-6, 2e3
    rigidity, tension = young * thickness**3 / (12 * (1 - poisson**2)), 30e6 * thickness
    rim = tension / rigidity * radius**2
    # This series is z I₁(z), at z² = rim.
    rim_slope = sum(2 * k * (rim / 4) ** k / math.factorial(k) ** 2 for k in range(1, 40))

    def deflection(x: Array) -> Array:
        square = (radius_of(x) / radius) ** 2
        bending = 2 * (bessel_i0(rim * square) - bessel_i0(np.array(rim))) / rim_slope
        return np.asarray(pressure * radius**2 / (4 * tension) * (1 - square + bending))

    def plate(x: Tensor, w: Tensor) -> Tensor:
        curvature = laplacian(w, x)
        return rigidity * laplacian(curvature, x) - tension * curvature - pressure

    disk = Disk([0, 0], radius)
    conditions = [dde.DirichletBC(disk, lambda _: 0), dde.NeumannBC(disk, lambda _: 0)]
    return Case(disk, plate, conditions, deflection)


def couette_viscometer() -> Case:
    """A spindle turns in a fixed cup of oil, whose wall has one tap open to the air."""
    density, viscosity, spin, inner, outer = 910.0, 0.08, 10.0, 0.01, 0.022
    vortex = spin / (inner**-2 - outer**-2)
    rigid = -vortex / outer**2

    def flow(x: Array) -> Array:
        r = radius_of(x)
        rate = rigid + vortex / r**2
        head = rigid**2 * (r**2 - outer**2) / 2 - vortex**2 * (r**-2 - outer**-2) / 2
        head = head + 2 * rigid * vortex * np.log(r / outer)
        return np.hstack([-rate * x[:, 1:], rate * x[:, :1], ATMOSPHERE + density * head])

    gap = Disk([0, 0], outer).named("cup") - Disk([0, 0], inner).named("spindle")
    conditions = [
        dde.DirichletBC(gap, lambda x: -spin * x[:, 1:], "spindle", component=0),
        dde.DirichletBC(gap, lambda x: spin * x[:, :1], "spindle", component=1),
        dde.DirichletBC(gap, lambda _: 0, "cup", component=0),
        dde.DirichletBC(gap, lambda _: 0, "cup", component=1),
        dde.PointSetBC([[outer, 0]], [[ATMOSPHERE]], component=2),
    ]
    return Case(
        gap, lambda x, y: navier_stokes(x, y, density, viscosity), conditions, flow, outputs=3
    )


def reaction_front() -> Case:
    """A front of iodide moves along a capillary by cubic autocatalysis."""
    diffusivity, rate_constant, total, length, start = 2e-9, 4.5e-3, 5.0, 4e-3, 1.2e-3
    steepness = total * math.sqrt(rate_constant / (2 * diffusivity))

    def iodide(x: Array) -> Array:
        ahead = x[:, :1] - start - diffusivity * steepness * x[:, 1:]
        return total / (1 + np.exp(steepness * ahead))

    def balance(x: Tensor, c: Tensor) -> Tensor:
        return d(c, x, 0, 1) - diffusivity * d2(c, x) - rate_constant * c * c * (-c + total)

    capillary = over_time(Interval(0, length), 150)
    conditions = [dde.DirichletBC(capillary, iodide), dde.IC(capillary, iodide)]
    return Case(capillary, balance, conditions, iodide)


def skin_effect() -> Case:
    """The phasor of a 50 kHz current density crowds to the surface of a copper wire."""
    conductivity, permeability, frequency, radius, field = 5.8e7, 4e-7 * math.pi, 5e4, 2e-3, 0.2
    induction = 2 * math.pi * frequency * permeability * conductivity
    at_surface = bessel_i0(np.array(1j * induction * radius**2))

    def current(x: Array) -> Array:
        phasor = conductivity * field * bessel_i0(1j * induction * radius_of(x) ** 2) / at_surface
        return np.hstack([np.real(phasor), np.imag(phasor)])

    def eddy(x: Tensor, j: Tensor) -> list[Tensor]:
        real, imaginary = columns(j)
        return [laplacian(j, x, 0) + induction * imaginary, laplacian(j, x, 1) - induction * real]

    wire = Disk([0, 0], radius)
    conditions = [
        dde.DirichletBC(wire, lambda _: conductivity * field, component=0),
        dde.DirichletBC(wire, lambda _: 0, component=1),
    ]
    return Case(wire, eddy, conditions, current, outputs=2)


def tissue_perfusion() -> Case:
    """Thermocouples under a cooling pad give the perfusion of tissue, by Pennes's equation."""
    k, blood_capacity, body, film, width, depth = 0.5, 1060 * 3770.0, 310.15, 120.0, 0.05, 0.03
    true_perfusion, chills = 1.5e-3, (14.0, 8.0)
    perfusion = dde.Variable(5e-4, name="perfusion", bounds=(0, 0.05))

    def mode(x: Array, n: int) -> Array:
        wavenumber = n * math.pi / width
        rate = math.sqrt(wavenumber**2 + true_perfusion * blood_capacity / k)
        skin = math.sinh(rate * depth) + k * rate / film * math.cosh(rate * depth)
        return np.asarray(np.cos(wavenumber * x[:, :1]) * np.sinh(rate * x[:, 1:]) / skin)

    def temperature(x: Array) -> Array:
        return np.asarray(body - chills[0] * mode(x, 0) - chills[1] * mode(x, 1))

    def pennes(x: Tensor, T: Tensor) -> Tensor:
        return k * laplacian(T, x) - perfusion * blood_capacity * (T - body)

    def cooling(x: Tensor, T: Tensor, _: Array) -> Tensor:
        pad = body - chills[0] - chills[1] * (math.pi * x[:, :1] / width).cos()
        return k * d(T, x, 0, 1) + film * (T - pad)

    tissue = Rectangle([0, 0], [width, depth])
    probes = np.array([[a, b] for a in (0.005, 0.02, 0.035) for b in (0.015, 0.021, 0.027)])
    conditions = [
        dde.DirichletBC(tissue, lambda _: body, "bottom"),
        dde.NeumannBC(tissue, lambda _: 0, "left"),
        dde.NeumannBC(tissue, lambda _: 0, "right"),
        dde.OperatorBC(tissue, cooling, "top"),
        dde.PointSetBC(probes, temperature(probes)),
    ]
    return Case(
        tissue,
        pennes,
        conditions,
        temperature,
        variables=(perfusion,),
        true_values=(true_perfusion,),
    )


def harbour_seiche() -> Case:
    """The water in a rectangular dock sloshes for two periods, as a shallow-water wave."""
    gravity, depth, length, width, amplitude = 9.81, 12.0, 900.0, 500.0, 0.25
    frequency = math.pi * math.sqrt(gravity * depth) * math.hypot(1 / length, 1 / width)

    def level(x: Array) -> Array:
        a, b, t = columns(x)
        shape = np.cos(math.pi * a / length) * np.cos(math.pi * b / width)
        return np.asarray(amplitude * shape * np.cos(frequency * t))

    def wave(x: Tensor, h: Tensor) -> Tensor:
        return d2(h, x, 2) - gravity * depth * laplacian(h, x)

    dock = over_time(Rectangle([0, 0], [length, width]), 4 * math.pi / frequency)
    conditions = [dde.NeumannBC(dock, lambda _: 0), dde.IC(dock, level), starts_at_rest(dock)]
    return Case(dock, wave, conditions, level)


def depleted_film() -> Case:
    """A periodic gate sets the potential in a depleted film of doped silicon."""
    permittivity, space_charge = 11.7 * 8.854e-12, -1.602e-19 * 5e23
    pitch, width, thickness, bias, swing = 60e-9, 40e-9, 20e-9, 0.6, 0.25
    along, across = 2 * math.pi / pitch, math.pi / width
    rate = math.hypot(along, across)

    def potential(x: Array) -> Array:
        a, b, z = columns(x)
        bulk = bias * z / thickness + space_charge / (2 * permittivity) * z * (thickness - z)
        pattern = swing * np.sin(along * a + 0.5) * np.cos(across * b)
        return np.asarray(bulk + pattern * np.sinh(rate * z) / math.sinh(rate * thickness))

    def gauss(x: Tensor, phi: Tensor) -> Tensor:
        return permittivity * laplacian(phi, x) + space_charge

    film = Cuboid([0, 0, 0], [pitch, width, thickness])
    conditions = [
        dde.PeriodicBC(film, 0, "left"),
        dde.PeriodicBC(film, 0, "left", derivative_order=1),
        dde.NeumannBC(film, lambda _: 0, "bottom"),
        dde.NeumannBC(film, lambda _: 0, "top"),
        dde.DirichletBC(film, lambda _: 0, "back"),
        dde.DirichletBC(film, potential, "front"),
    ]
    return Case(film, gauss, conditions, potential)


def glacial_cycle() -> Case:
    """A climate cycle of 41,000 years soaks into warm bedrock, for a range of diffusivities."""
    mean, swing, geothermal, depth, period = 275.0, 6.0, 0.025, 2000.0, 41000 * YEAR
    frequency = 2 * math.pi / period

    def temperature(x: Array) -> Array:
        z, t, diffusivity = columns(x)
        rate = cmath.sqrt(1j * frequency) / np.sqrt(diffusivity)
        phasor = np.exp(1j * frequency * t) * np.cosh(rate * (depth - z)) / np.cosh(rate * depth)
        return np.asarray(mean + geothermal * z + swing * np.real(phasor))

    def heat(x: Tensor, T: Tensor) -> Tensor:
        return d(T, x, 0, 1) - x[:, 2:] * d2(T, x)

    rock = GeometryXParameters(over_time(Interval(0, depth), period), [0.8e-6], [1.8e-6])
    conditions = [
        dde.DirichletBC(rock, lambda x: mean + swing * np.cos(frequency * x[:, 1:2]), "left"),
        dde.NeumannBC(rock, lambda _: geothermal, "right"),
        dde.IC(rock, temperature),
    ]
    return Case(rock, heat, conditions, temperature)


UNSEEN: dict[str, Callable[[], Case]] = by_name(
    sounding_rocket,
    sensor_diaphragm,
    couette_viscometer,
    reaction_front,
    skin_effect,
    tissue_perfusion,
    harbour_seiche,
    depleted_film,
    glacial_cycle,
)
