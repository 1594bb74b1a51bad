"""The development problems that have a time axis."""

import math

import numpy as np
from torch import Tensor

import pinn as dde
from pinn.geometry import Cuboid, Disk, Interval, Rectangle, TimeDomain

from .case import (
    DAY,
    YEAR,
    Array,
    Case,
    bisect,
    columns,
    d,
    d2,
    divergence,
    laplacian,
    over_time,
    radius_of,
    starts_at_rest,
)


def satellite_orbit() -> Case:
    """The radius, radial velocity and angle of a satellite go once round an ellipse."""
    gravity, semimajor, eccentricity = 3.986004e14, 1e7, 0.3
    mean_motion = math.sqrt(gravity / semimajor**3)
    roundness = math.sqrt(1 - eccentricity**2)
    momentum = mean_motion * semimajor**2 * roundness

    def state(t: Array) -> Array:
        anomaly = mean_motion * t
        for _ in range(40):  # Each pass of Kepler's equation cuts the error by the eccentricity.
            anomaly = mean_motion * t + eccentricity * np.sin(anomaly)
        sine, cosine = eccentricity * np.sin(anomaly), eccentricity * np.cos(anomaly)
        angle = anomaly + 2 * np.arctan(sine / (1 + roundness - cosine))
        velocity = semimajor * mean_motion * sine / (1 - cosine)
        return np.hstack([semimajor * (1 - cosine), velocity, angle])

    def motion(t: Tensor, y: Tensor) -> list[Tensor]:
        r, velocity, _ = columns(y)
        return [
            d(y, t, 0, 0) - velocity,
            d(y, t, 1, 0) - momentum**2 / r**3 + gravity / r**2,
            d(y, t, 2, 0) - momentum / r**2,
        ]

    period = TimeDomain(0, 2 * math.pi / mean_motion)
    conditions = [
        dde.IC(period, lambda _: semimajor * (1 - eccentricity), component=0),
        dde.IC(period, lambda _: 0, component=1),
        dde.IC(period, lambda _: 0, component=2),
    ]
    return Case(period, motion, conditions, state, outputs=3)


def decay_chain() -> Case:
    """Atoms of uranium-234 decay to thorium-230 and then radium-226, for twenty millennia."""
    rates = [math.log(2) / (years * YEAR) for years in (245500, 75380, 1600)]
    start = 2.57e21

    def member(t: Array, n: int) -> Array:
        chain = rates[: n + 1]
        modes = [np.exp(-a * t) / math.prod(b - a for b in chain if b != a) for a in chain]
        return start * math.prod(chain[:-1]) * sum(modes[1:], modes[0])

    def atoms(t: Array) -> Array:
        return np.hstack([member(t, n) for n in range(3)])

    def decay(t: Tensor, y: Tensor) -> list[Tensor]:
        uranium, thorium, radium = (a * n for a, n in zip(rates, columns(y), strict=True))
        return [
            d(y, t, 0, 0) + uranium,
            d(y, t, 1, 0) + thorium - uranium,
            d(y, t, 2, 0) + radium - thorium,
        ]

    storage = TimeDomain(0, 20000 * YEAR)
    conditions = [
        dde.IC(storage, lambda _: start, component=0),
        dde.IC(storage, lambda _: 0, component=1),
        dde.IC(storage, lambda _: 0, component=2),
    ]
    return Case(storage, decay, conditions, atoms, outputs=3)


def organ_pipe() -> Case:
    """The air in a stopped pipe rings in two modes, for one period and for three."""
    sound_speed, length, amplitudes = 343.0, 0.6, {1: 20.0, 3: 8.0}
    wavenumber = math.pi / (2 * length)

    def pressure(x: Array) -> Array:
        along, travel = wavenumber * x[:, :1], wavenumber * sound_speed * x[:, 1:]
        first, third = (a * np.cos(n * along) * np.cos(n * travel) for n, a in amplitudes.items())
        return np.asarray(first + third)

    def wave(x: Tensor, p: Tensor) -> Tensor:
        return d2(p, x, 1) - sound_speed**2 * d2(p, x, 0)

    pipe = over_time(Interval(0, length), 4 * length / sound_speed)
    conditions = [
        dde.NeumannBC(pipe, lambda _: 0, "left"),
        dde.DirichletBC(pipe, lambda _: 0, "right"),
        dde.IC(pipe, pressure),
        starts_at_rest(pipe),
    ]
    return Case(pipe, wave, conditions, pressure)


def carrier_grating() -> Case:
    """A periodic pattern of electrons in gallium arsenide drifts, diffuses and recombines."""
    mobility, field, lifetime, pitch, mean = 0.3, 1e5, 250e-12, 4e-6, 1e21
    diffusivity, drift, wavenumber = 0.025852 * mobility, mobility * field, 2 * math.pi / pitch

    def density(x: Array) -> Array:
        along, t = columns(x)
        contrast = 0.9 * np.exp(-diffusivity * wavenumber**2 * t)
        pattern = 1 + contrast * np.cos(wavenumber * (along - drift * t))
        return np.asarray(mean * np.exp(-t / lifetime) * pattern)

    def continuity(x: Tensor, n: Tensor) -> Tensor:
        return d(n, x, 0, 1) + drift * d(n, x, 0, 0) - diffusivity * d2(n, x) + n / lifetime

    crystal = over_time(Interval(0, pitch), 150e-12)
    conditions = [
        dde.PeriodicBC(crystal, 0, "left"),
        dde.PeriodicBC(crystal, 0, "left", derivative_order=1),
        dde.IC(crystal, density),
    ]
    return Case(crystal, continuity, conditions, density)


def clay_consolidation() -> Case:
    """Three piezometers in a draining layer of clay give its coefficient of consolidation."""
    true_coefficient, thickness, duration = 6e-8, 4.0, 5 * YEAR
    coefficient = dde.Variable(2e-7, name="coefficient", bounds=(0, 1e-5))
    wavenumber = math.pi / (2 * thickness)

    def pressure(x: Array) -> Array:
        phase, age = wavenumber * x[:, :1], true_coefficient * wavenumber**2 * x[:, 1:]
        first, third = (np.sin(n * phase) * np.exp(-(n**2) * age) for n in (1, 3))
        return np.asarray(90e3 * first + 10e3 * third)

    def terzaghi(x: Tensor, p: Tensor) -> Tensor:
        return d(p, x, 0, 1) - coefficient * d2(p, x)

    clay = over_time(Interval(0, thickness), duration)
    readings = np.array([[z, n * duration / 10] for z in (1, 2, 3.5) for n in range(1, 11)])
    conditions = [
        dde.DirichletBC(clay, lambda _: 0, "left"),
        dde.NeumannBC(clay, lambda _: 0, "right"),
        dde.IC(clay, pressure),
        dde.PointSetBC(readings, pressure(readings)),
    ]
    return Case(
        clay,
        terzaghi,
        conditions,
        pressure,
        variables=(coefficient,),
        true_values=(true_coefficient,),
    )


def quenched_billet() -> Case:
    """A quarter of the section of a steel billet cools in oil, in its slowest mode."""
    k, capacity, film, oil, excess = 35.0, 7850 * 600.0, 900.0, 330.0, 750.0
    half_width, half_height = 0.075, 0.05

    def wavenumber(half: float) -> float:
        return bisect(lambda m: m * math.tan(m * half) - film / k, 0, math.pi / (2 * half))

    m, n = wavenumber(half_width), wavenumber(half_height)

    def temperature(x: Array) -> Array:
        a, b, t = columns(x)
        decay = np.exp(-k / capacity * (m**2 + n**2) * t)
        return np.asarray(oil + excess * np.cos(m * a) * np.cos(n * b) * decay)

    def heat(x: Tensor, T: Tensor) -> Tensor:
        return capacity * d(T, x, 0, 2) - k * laplacian(T, x)

    billet = over_time(Rectangle([0, 0], [half_width, half_height]), 600)
    conditions = [
        dde.NeumannBC(billet, lambda _: 0, "left"),
        dde.NeumannBC(billet, lambda _: 0, "bottom"),
        dde.RobinBC(billet, lambda _, T: -film / k * (T - oil), "right"),
        dde.RobinBC(billet, lambda _, T: -film / k * (T - oil), "top"),
        dde.IC(billet, temperature),
    ]
    return Case(billet, heat, conditions, temperature)


def groundwater_mound() -> Case:
    """A mound of water spreads in an unconfined sand aquifer, by Boussinesq's equation."""
    conductivity, specific_yield, radius, crest, age = 2e-4, 0.2, 1500.0, 25.0, YEAR / 2

    def head(x: Array) -> Array:
        t = age + x[:, 2:]
        fall = specific_yield * radius_of(x) ** 2 / (8 * conductivity * t)
        return np.asarray(crest * np.sqrt(age / t) - fall)

    def boussinesq(x: Tensor, h: Tensor) -> Tensor:
        return specific_yield * d(h, x, 0, 2) - divergence(conductivity * h, h, x)

    aquifer = over_time(Disk([0, 0], radius), 2 * YEAR)
    conditions = [dde.DirichletBC(aquifer, head), dde.IC(aquifer, head)]
    return Case(aquifer, boussinesq, conditions, head)


def drying_timber() -> Case:
    """Water leaves a block of wood, and diffuses fastest along the grain."""
    diffusivities, sides = (4e-9, 3e-10, 2e-10), (0.3, 0.1, 0.05)
    equilibrium, excess = 54.0, 80.0
    rate = sum(D * (math.pi / side) ** 2 for D, side in zip(diffusivities, sides, strict=True))

    def moisture(x: Array) -> Array:
        a, b, c = (np.sin(math.pi * x[:, i : i + 1] / sides[i]) for i in range(3))
        return np.asarray(equilibrium + excess * a * b * c * np.exp(-rate * x[:, 3:]))

    def fick(x: Tensor, c: Tensor) -> Tensor:
        return d(c, x, 0, 3) - sum(D * d2(c, x, i) for i, D in enumerate(diffusivities))

    block = over_time(Cuboid([0, 0, 0], sides), 14 * DAY)
    conditions = [dde.DirichletBC(block, lambda _: equilibrium), dde.IC(block, moisture)]
    return Case(block, fick, conditions, moisture)
