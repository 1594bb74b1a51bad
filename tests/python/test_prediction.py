"""With many points, predict runs fused, and must give what the module itself does."""

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, network, poisson, problem, square

X = np.random.default_rng(0).random((9001, 2))


def in_small_parts(model, operator):
    parts = [model.predict(x, operator) for x in np.array_split(X, 2)]
    if isinstance(parts[0], list):
        return [np.concatenate(entries) for entries in zip(*parts, strict=True)]
    return np.concatenate(parts)


def expect_same(found, expected):
    assert type(found) is type(expected)
    pairs = zip(found, expected, strict=True) if isinstance(found, list) else [(found, expected)]
    for one, other in pairs:
        np.testing.assert_allclose(one, other, rtol=1e-12, atol=1e-13, strict=True)


@pytest.mark.parametrize(
    ("operator", "is_fused"),
    [
        (poisson, True),
        (lambda x, u: dde.grad.laplacian(u, x)[:, 0], True),
        (lambda x, u: (u, dde.grad.jacobian(u, x), x[:, :, None] * x[:, None, :]), True),
        (lambda x, u: [u], True),
        (lambda x, u: u > 0.1, False),
        (lambda x, u: torch.erfc(u), False),
        (lambda x, u: u * torch.tensor(x.detach().numpy()), False),
        (lambda x, u: u * torch.tensor(x.data.numpy() > 0.9999), False),
        (lambda x, u: u * u.new_tensor([[row[0] > 0.9999] for row in x.tolist()]), False),
    ],
)
def test_an_operator_gives_the_same_values_in_the_same_form(float64, operator, is_fused):
    net = network(2)
    net.apply_output_transform(lambda x, y: x[:, :1] * y + 0.1)
    model = dde.Model(problem(square()), net)
    sizes = []
    found = model.predict(X, lambda x, u: sizes.append(len(x)) or operator(x, u))
    expect_same(found, in_small_parts(model, operator))
    assert (max(sizes) < 8192) == is_fused  # the module itself takes blocks of that size
    expect_same(model.predict(X), in_small_parts(model, None))


def test_an_operator_may_mix_the_points_or_hold_a_row_for_each(float64):
    model = dde.Model(problem(square()), network(2))
    u = in_small_parts(model, None)
    expect_same(model.predict(X, lambda _, y: y - y.mean()), u - u.mean())
    expect_same(model.predict(X, lambda _, y: y * torch.tensor(X)), u * X)
    with pytest.raises(ZeroDivisionError):
        model.predict(X, lambda *_: 1 / 0)


def test_a_variable_has_its_present_value_during_training(float64):
    scale = dde.Variable(2.0)
    net = network(2)
    net.apply_output_transform(lambda _, y: scale * y)
    model = compiled(problem(square()), net, external_trainable_variables=scale)
    values = []

    class Compare(dde.callbacks.Callback):
        def on_epoch_end(self):
            values.append(scale.item())
            for operator in (None, lambda _, u: scale * u):
                expect_same(model.predict(X, operator), in_small_parts(model, operator))

    model.train(2, callbacks=[Compare()])
    assert len({2.0, *values}) == 3
