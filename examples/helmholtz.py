"""The Helmholtz equation on the unit square, with k = 4π and u = 0 on the boundary.

./run exec python examples/helmholtz.py
./run exec mpirun -n 2 python examples/helmholtz.py
"""

import numpy as np
import torch

import pinn as dde

k = 4 * np.pi


def helmholtz(x, u):
    laplacian = dde.grad.hessian(u, x, i=0, j=0) + dde.grad.hessian(u, x, i=1, j=1)
    return -laplacian - k**2 * (u + torch.sin(k * x).prod(1, keepdim=True))


def exact(x):
    return np.sin(k * x).prod(1, keepdims=True)


square = dde.geometry.Rectangle([0, 0], [1, 1])
data = dde.data.PDE(square, helmholtz, [], 400, 80, solution=exact, num_test=3600)
net = dde.nn.FNN([2, 150, 150, 150, 1], "sin", "Glorot uniform")
net.apply_output_transform(lambda x, y: (x * (1 - x)).prod(1, keepdim=True) * y)

model = dde.Model(data, net)
model.compile("adam", lr=1e-3, metrics=["l2 relative error"])
model.train(iterations=5000)
model.write_results("results/helmholtz")  # for: python -m pinn plot results/helmholtz
