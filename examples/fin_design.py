"""The thickness t at which a fin of 40 mm² section stays coolest, for any coefficient h.

A shape cannot depend on a parameter, so the axes are x / length, y / (t / 2), h and t.

./run exec python examples/fin_design.py
"""

import numpy as np
from torch import Tensor

import pinn as dde

k, area, Q, T_air = 200.0, 40e-6, 200.0, 300.0  # W/(m K), m², W/m, K
#: For each h, the best thickness and the peak temperature, from a series solution.
BEST = {50: (0.740834e-3, 358.5146), 100: (0.937752e-3, 336.8140), 200: (1.190407e-3, 323.1441)}


def d(T: Tensor, x: Tensor, axis: int) -> Tensor:
    """The derivative by the real x or y, in metres."""
    thickness = x[:, 3:]
    return dde.grad.jacobian(T, x, 0, axis) / (thickness / 2 if axis else area / thickness)


def conduction(x: Tensor, T: Tensor) -> Tensor:
    return d(d(T, x, 0), x, 0) + d(d(T, x, 1), x, 1)


def cooled(part: str, axis: int) -> dde.OperatorBC:
    return dde.OperatorBC(fin, lambda x, T, _: k * d(T, x, axis) + x[:, 2:3] * (T - T_air), part)


section = dde.geometry.Rectangle([0, 0], [1, 1])
fin = dde.geometry.GeometryXParameters(section, [50, 0.4e-3], [200, 2e-3])
conditions = [
    dde.OperatorBC(fin, lambda x, T, _: k * d(T, x, 0) + Q / x[:, 3:], "left").named("root"),
    cooled("right", 0).named("tip"),
    cooled("top", 1).named("face"),
    dde.NeumannBC(fin, 0, "bottom").named("middle"),
]
data = dde.data.PDE(fin, conduction, conditions, axis_names=["x / length", "2y / t", "h", "t"])
model = dde.Model(data, outputs=1)
model.solve(time_limit=120)
model.write_results("results/fin_design")

t = np.linspace(0.4e-3, 2e-3, 1601)
for h, (t_true, T_true) in BEST.items() if dde.config.rank == 0 else ():
    T = model.predict(np.c_[0 * t, 0 * t, 0 * t + h, t])[:, 0]
    best = f"best t {t[T.argmin()] * 1e3:.3f} mm (true {t_true * 1e3:.3f})"
    print(f"h {h}: {best}, peak {T.min():.3f} K (true {T_true})")
