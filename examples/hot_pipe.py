"""Steady heat conduction in a concrete block around a hot pipe, cooled by the air.

./run exec python examples/hot_pipe.py
./run exec python -m pinn plot results/hot_pipe
"""

import pinn as dde

k, h, T_air = 1.4, 10.0, 293.0  # W/(m K), W/(m² K), K
outline = dde.geometry.Rectangle([0, 0], [0.3, 0.2]).named("faces")
block = outline - dde.geometry.Disk([0.1, 0.1], 0.03).named("pipe")
conditions = [
    dde.DirichletBC(block, 363.0, "pipe").named("pipe"),
    dde.RobinBC(block, lambda x, T: -h / k * (T - T_air), "faces").named("air"),
]
names = {"names": ["heat"], "axis_names": ["x (m)", "y (m)"], "output_names": ["T (K)"]}
data = dde.data.PDE(block, lambda x, T: k * dde.grad.laplacian(T, x), conditions, **names)
model = dde.Model(data, outputs=1)
model.solve(error=1e-4)
model.write_results("results/hot_pipe")
