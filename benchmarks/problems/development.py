"""The problems on which `solve` is tuned."""

from collections.abc import Callable

from . import development_steady as steady
from . import development_transient as transient
from .case import Case, by_name

DEVELOPMENT: dict[str, Callable[[], Case]] = by_name(
    steady.rail_on_ballast,
    steady.double_layer,
    steady.silicon_die,
    steady.radiating_rod,
    steady.transpiration_cooling,
    steady.eccentric_cable,
    steady.pressure_vessel,
    steady.grid_wake,
    steady.hartmann_channel,
    steady.catalyst_pellet,
    transient.satellite_orbit,
    transient.decay_chain,
    transient.organ_pipe,
    transient.carrier_grating,
    transient.clay_consolidation,
    transient.quenched_billet,
    transient.groundwater_mound,
    transient.drying_timber,
)
