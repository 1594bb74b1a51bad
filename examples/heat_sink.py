"""A finned aluminium heat sink, whose gradient is infinite at the roots of the fins.

./run exec python examples/heat_sink.py
"""

import pinn as dde

k, h, q, T_air, mm = 200.0, 100.0, 3e4, 300.0, 1e-3  # W/(m K), W/(m² K), W/m², K, m
PEAK, HEAT = 345.93, 27.0  # K, by quadratic finite elements; W

sink = dde.geometry.Cuboid([0, 0, 0], [30 * mm, 30 * mm, 3 * mm])
for x0 in (2, 10, 18, 26):
    sink = sink | dde.geometry.Cuboid([x0 * mm, 0, 3 * mm], [(x0 + 2) * mm, 30 * mm, 23 * mm])
sink = sink.named("base", lambda x: x[2] < 1e-9).named("air", lambda x: x[2] > 1e-9)

conditions = [
    dde.NeumannBC(sink, q / k, "base").named("base"),
    dde.RobinBC(sink, lambda x, T: -h / k * (T - T_air), "air").named("air"),
]
model = dde.Model(dde.data.PDE(sink, lambda x, T: dde.grad.laplacian(T, x), conditions), outputs=1)
model.solve(time_limit=180)
model.write_results("results/heat_sink")

peak = model.predict([[15 * mm, 15 * mm, 0]]).item()
[heat] = model.integrate(dde.icbc.Integral(sink, lambda x, T, n: h * (T - T_air), "air", 20_000))
if dde.config.rank == 0:
    print(f"peak {peak:.3f} K (true {PEAK}); heat to the air {heat:.3f} W (true {HEAT})")
