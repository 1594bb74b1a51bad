"""solve tells a solution that is constant from a network that has got stuck at a constant."""

import numpy as np
import pytest

import pinn as dde

SLAB = dde.geometry.Interval(-0.025, 0.025)
CONDUCTIVITY, EMISSION, WALLS = 27.0, 4.5e-8, 300.0
FEW_STEPS = {"time_limit": 600, "stages": [dde.Stage("gauss-newton", 2)], "verbose": 0}


def faces(heating):
    """The slab's faces radiate all of its heat at this temperature."""
    return (WALLS**4 + heating * 0.025 / EMISSION) ** 0.25


def equation(heating):
    radiation = dde.RobinBC(SLAB, lambda _, T: -EMISSION / CONDUCTIVITY * (T**4 - WALLS**4))
    return dde.data.PDE(
        SLAB, lambda x, T: CONDUCTIVITY * dde.grad.hessian(T, x) + heating, radiation
    )


def energy(heating):
    def density(x, T):
        return CONDUCTIVITY / 2 * dde.grad.jacobian(T, x) ** 2 - heating * T

    def radiation(x, T, n):
        return EMISSION * (T**5 / 5 - WALLS**4 * T)

    return dde.data.Energy(SLAB, density, [], boundary={"left": radiation, "right": radiation})


def saturated(temperature, bias=100):
    net = dde.nn.FNN([1, 10, 10, 1], "tanh")
    weights = net.state_dict()
    weights["linears.1.bias"].fill_(bias)
    weights["linears.2.weight"].zero_()
    weights["linears.2.bias"].fill_(temperature)
    net.load_state_dict(weights)
    return net


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("bias", [15, 100])
@pytest.mark.parametrize(("form", "stuck_at"), [(equation, WALLS), (energy, faces(1.2e7))])
def test_a_network_that_is_stuck_at_a_constant_has_failed(form, stuck_at, bias, precision):
    """The middle of the slab should be 139 K hotter than its faces."""
    dde.config.set_default_float(precision)
    model = dde.Model(form(1.2e7), saturated(stuck_at, bias))
    with pytest.warns(RuntimeWarning, match="it misses"):
        model.solve(**FEW_STEPS)
    assert np.ptp(model.predict(SLAB.uniform_points(9))) < 1
    assert model.report.error > 1


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("form", [equation, energy])
def test_a_solution_that_is_constant_converges(form):
    model = dde.Model(form(0), outputs=1)
    model.solve(error=1e-6, time_limit=600, least_squares=False)
    assert model.report.converged
    np.testing.assert_allclose(model.predict(SLAB.uniform_points(9)), WALLS, rtol=1e-6)


def test_all_ranks_see_that_the_network_is_stuck(script):
    text = """from test_constants import *
dde.config.set_default_float("float64")
for form, stuck_at in [(equation, WALLS), (energy, faces(1.2e7))]:
    model = dde.Model(form(1.2e7), saturated(stuck_at))
    model.solve(**FEW_STEPS)
    assert model.report.error > 1
"""
    script(text, 3)
