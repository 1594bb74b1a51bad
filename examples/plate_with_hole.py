"""The stress concentration at a hole in a steel plate under tension: a quarter, in plane stress.

./run exec python examples/plate_with_hole.py
"""

from collections.abc import Callable

from torch import Tensor

import pinn as dde

E, nu, load, a = 210e9, 0.3, 100e6, 0.01  # Pa, 1, Pa, m
KT = 3.15591  # on the gross section, by quadratic finite elements
d = dde.grad.jacobian


def stress(x: Tensor, u: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    ex, ey, shear = d(u, x, 0, 0), d(u, x, 1, 1), d(u, x, 0, 1) + d(u, x, 1, 0)
    stiffness = E / (1 - nu**2)
    return stiffness * (ex + nu * ey), stiffness * (ey + nu * ex), E / (2 + 2 * nu) * shear


def balance(x: Tensor, u: Tensor) -> list[Tensor]:
    sx, sy, sxy = stress(x, u)
    return [d(sx, x, 0, 0) + d(sxy, x, 0, 1), d(sxy, x, 0, 0) + d(sy, x, 0, 1)]


def traction(x: Tensor, u: Tensor, n: Tensor) -> list[Tensor]:
    sx, sy, sxy = stress(x, u)
    return [sx * n[:, :1] + sxy * n[:, 1:], sxy * n[:, :1] + sy * n[:, 1:]]


def on(part: str, tractions: Callable[..., list[Tensor]]) -> dde.OperatorBC:
    return dde.OperatorBC(plate, lambda x, u, _: tractions(*stress(x, u)), part).named(part)


plate = dde.geometry.Rectangle([0, 0], [0.1, 0.05]) - dde.geometry.Disk([0, 0], a).named("hole")
conditions = [
    dde.DirichletBC(plate, 0, "left", component=0).named("left, u"),
    dde.DirichletBC(plate, 0, "bottom", component=1).named("bottom, v"),
    on("left", lambda sx, sy, sxy: [sxy]),
    on("bottom", lambda sx, sy, sxy: [sxy]),
    on("right", lambda sx, sy, sxy: [sx - load, sxy]),
    on("top", lambda sx, sy, sxy: [sy, sxy]),
    dde.OperatorBC(plate, traction, "hole", normals=True).named("hole"),
]
data = dde.data.PDE(plate, balance, conditions, output_names=["u (m)", "v (m)"])
model = dde.Model(data, outputs=2)
model.solve(error=3e-5, time_limit=120)

kt = model.predict([[0, a]], operator=lambda x, u: stress(x, u)[0]).item() / load
model.write_results("results/plate_with_hole", Kt=kt)
if dde.config.rank == 0:
    print(f"Kt {kt:.5f} (true {KT})")
