"""The lowest mode of a drum: τ Δw + ρ (2πf)² w = 0, with w = 0 on the rim and f unknown.

./run exec python examples/drum.py
"""

import numpy as np
from torch import Tensor

import pinn as dde

radius, tension, density = 0.18, 3000.0, 0.26  # m, N/m, kg/m²
FREQUENCY = 228.404764  # Hz, from the first zero of J₀
f = dde.Variable(200.0, bounds=(0, 2000))


def membrane(x: Tensor, w: Tensor) -> Tensor:
    return tension * dde.grad.laplacian(w, x) + density * (2 * np.pi * f) ** 2 * w


drum = dde.geometry.Disk([0, 0], radius)
conditions = [
    dde.DirichletBC(drum, 0).named("rim"),
    dde.PointSetBC([[0, 0]], [[1e-3]]).named("1 mm at the centre"),
]
model = dde.Model(dde.data.PDE(drum, membrane, conditions, output_names=["w (m)"]), outputs=1)
model.compile(external_trainable_variables=[f])
model.solve(error=1e-6, time_limit=120)
model.write_results("results/drum", frequency=f.item())

if dde.config.rank == 0:
    print(f"frequency {f.item():.6f} Hz (true {FREQUENCY})")
