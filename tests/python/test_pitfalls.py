"""The faults that users of PINN libraries report, each with its right result. All in float32."""

import numpy as np
import pytest
import torch

import pinn as dde
from pinn.geometry import Disk, Interval, Polygon, Rectangle
from problems import (
    bump,
    compiled,
    converge,
    exactly,
    inverse,
    line,
    losses_of,
    network,
    on_boundary,
    problem,
    square,
    weights_of,
)

PENTAGON = np.array([[0, 0], [1, 0.2], [1.3, 0.9], [0.5, 1.4], [-0.2, 0.8]])


def test_the_rim_of_a_small_far_hole_is_boundary():
    plate = Rectangle([0, 0], [100, 100]) - Disk([50, 50], 0.05)
    angles = np.linspace(0, 2 * np.pi, 200)
    rim = 50 + 0.05 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert plate.on_boundary(rim.astype(np.float32)).all()


def test_the_middle_of_a_tiny_interval_is_not_boundary():
    points = np.float32([[0], [5e-7], [1e-6]])
    assert Interval(0, 1e-6).on_boundary(points).tolist() == [True, False, True]


@pytest.mark.parametrize("size", [1, 100])
def test_a_polygon_has_unit_normals_at_any_size(size):
    starts, ends = size * PENTAGON, size * np.roll(PENTAGON, -1, axis=0)
    along = (ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)
    normals = Polygon(starts).boundary_normal(np.float32(0.3 * starts + 0.7 * ends))
    np.testing.assert_allclose(normals, along[:, ::-1] * [1, -1], atol=1e-6)


def test_a_neumann_condition_on_one_edge_of_a_polygon_trains():
    shape = Polygon(PENTAGON)

    def on_floor(x, flag):
        return flag and dde.utils.isclose(x[1], 0.2 * x[0])

    slope = (0.2 - 2) / np.hypot(1, 0.2)  # of x + 2y
    conditions = [
        dde.NeumannBC(shape, lambda _: slope, on_floor),
        dde.DirichletBC(
            shape, lambda x: x @ [1, 2], lambda x, flag: flag and not on_floor(x, flag)
        ),
    ]
    model = compiled(
        problem(shape, lambda x, u: dde.grad.laplacian(u, x), conditions, num_boundary=40)
    )
    converge(model)
    found = model.predict([[0.5, 0.1]])
    assert found.dtype == np.float32
    assert found.item() == pytest.approx(0.7, abs=0.02)


def test_a_shared_floor_is_boundary_and_a_removed_wall_is_not():
    united = Rectangle([0, 0], [2, 1]) | Rectangle([1, 0], [3, 2])
    assert united.on_boundary(np.float32([1.5, 0]))
    notched = Rectangle([0, 0], [3, 3]) - Rectangle([2, 1], [3, 2])
    assert notched.on_boundary(np.float32([[3, 1.5], [2, 1.5]])).tolist() == [False, True]


def test_boundary_points_are_shared_by_length():
    disk = Disk([0.2, 0.2], 0.05)
    points = (Rectangle([0, 0], [2.2, 0.41]) - disk).random_boundary_points(400, "Hammersley")
    assert disk.on_boundary(points).mean() == pytest.approx(
        0.1 * np.pi / (5.22 + 0.1 * np.pi), abs=0.005
    )


def test_an_empty_difference_is_an_error():
    with pytest.raises(ValueError, match="empty"):
        Disk([0, 0], 1) - Disk([0, 0], 2)


def test_rejection_does_not_repeat_points():
    points = (square() - Disk([0.5, 0.5], 0.4)).random_points(2000, "Hammersley")
    assert len(np.unique(points, axis=0)) == 2000


@pytest.mark.parametrize("shape", [square(), square() - Disk([0.5, 0.5], 0.2)])
def test_resampling_under_the_default_sequence_gives_new_points(shape):
    model = compiled(problem(shape, conditions=[], num_boundary=0))
    before = model.data.train_x_all
    model.train(2, callbacks=[dde.callbacks.PDEPointResampler(period=2)])
    assert len(np.unique(np.vstack([before, model.data.train_x_all]), axis=0)) == 2 * len(before)


def test_resampling_may_change_the_count_of_a_conditions_points():
    shape = square()
    left = dde.DirichletBC(shape, lambda x: x @ [1, 2], lambda x, flag: flag and x[0] < 0.4)
    data = problem(
        shape,
        lambda x, u: dde.grad.laplacian(u, x),
        left,
        train_distribution="pseudo",
        num_boundary=30,
        num_test=9,
    )
    model = compiled(data, exactly(lambda x: x[:, :1] + 2 * x[:, 1:], 2))
    counts = set()
    for _ in range(5):
        history, _ = model.train(1, callbacks=[dde.callbacks.PDEPointResampler(1, bc_points=True)])
        counts.add(data.num_bcs[0])
    assert len(counts) > 1
    assert np.max([history.loss_train, history.loss_test]) < 1e-12


def test_a_predicate_that_matches_nothing_is_named():
    nowhere = dde.NeumannBC(line(), lambda _: 0, lambda x, flag: flag and x[0] > 2)
    with pytest.raises(ValueError, match=r"bcs\[1\] \(NeumannBC\).* matches none"):
        compiled(problem(conditions=[dde.DirichletBC(line(), lambda _: 0, on_boundary), nowhere]))


@pytest.mark.parametrize("kind", [dde.DirichletBC, dde.IC])
def test_a_vector_of_values_is_a_column(kind):
    domain = dde.geometry.GeometryXTime(line(), dde.geometry.TimeDomain(0, 1))
    condition = kind(domain, lambda x: x[:, 0] + x[:, 1], on_boundary)
    data = dde.data.TimePDE(domain, None, condition, num_boundary=10, num_initial=10)
    assert losses_of(compiled(data, exactly(lambda x: x.sum(1, keepdim=True), 2))) == [0]


@pytest.mark.parametrize("count", [0, 40])
def test_a_square_residual_is_an_error(count):
    data = problem(pde=lambda x, u: u - x[:, 0], num_domain=count, num_boundary=2)
    with pytest.raises(ValueError, match=r"\(N, N\)"):
        compiled(data)


def test_the_numpy_points_of_an_operator_match_its_tensor_in_testing_too():
    condition = dde.OperatorBC(
        square(), lambda x, u, X: x - torch.from_numpy(X) + 0 * u, on_boundary
    )
    history, _ = compiled(problem(square(), conditions=condition, num_test=49)).train(1)
    assert [losses[1] for losses in history.loss_train + history.loss_test] == [0] * 4


@pytest.mark.parametrize("engine", ["taylor", "autograd"])
def test_a_derivative_sees_a_change_in_place(engine):
    def slope(x, u):
        f = x**2
        dde.grad.jacobian(f, x)
        f += 10 * x
        return dde.grad.jacobian(f, x)

    model = compiled(dde.data.PDE(line(), slope, [], anchors=[[1]]), engine=engine)
    assert losses_of(model) == [144]
    assert model.predict([[1]], slope) == 12


@pytest.mark.parametrize(
    "value",
    [
        lambda c, x: c * x,
        lambda c, x: 2 * c * np.sin(np.pi * x / 6),
        lambda c, x: c * x.astype(np.float32),
    ],
)
def test_a_coefficient_in_a_boundary_value_is_recovered(value):
    c = dde.Variable(1.0)
    conditions = [
        dde.DirichletBC(line(), lambda x: value(c, x), on_boundary),
        dde.PointSetBC([[0.5]], 1.5),
    ]
    model = compiled(
        problem(pde=lambda x, u: dde.grad.hessian(u, x), conditions=conditions),
        external_trainable_variables=c,
    )
    converge(model, external_trainable_variables=c)
    assert c.item() == pytest.approx(3, abs=0.02)


def test_a_coefficient_that_is_not_handed_over_is_named():
    forgotten = dde.Variable(1.0)
    with pytest.warns(UserWarning, match='"forgotten" is used'):
        compiled(inverse(forgotten)).train(3)
    assert forgotten.item() == 1


def test_a_nan_among_the_observations_is_an_error_with_its_row():
    with pytest.raises(ValueError, match="not finite in row 2"):
        problem(conditions=dde.PointSetBC(np.zeros((4, 1)), [0, 1, np.nan, 3]))


def test_maxiter_bounds_lbfgs():
    assert converge(compiled(), iterations=5)[1].step == 5


def test_the_name_lbfgs_b_trains():
    dde.optimizers.set_LBFGS_options(maxiter=100)
    history, _ = compiled(optimizer="L-BFGS-B").train()
    assert history.loss_train[-1].sum() < 1e-3 * history.loss_train[0].sum()


def test_early_stopping_sees_every_step():
    stopper = dde.callbacks.EarlyStopping(patience=100)
    assert compiled(lr=1e-4).train(500, display_every=1000, callbacks=[stopper])[1].step == 500


def test_a_resumed_inverse_problem_is_the_unbroken_one():
    def start():
        dde.config.set_random_seed(3)
        c = dde.Variable(1.0)
        return c, compiled(
            inverse(c), decay=("inverse time", 5, 0.5), external_trainable_variables=c
        )

    unbroken_c, unbroken = start()
    unbroken.train(40)
    _, first = start()
    first.train(25)
    c, resumed = start()
    resumed.restore(first.save("model"))
    resumed.train(15)
    assert (c.item(), resumed.train_state.step) == (unbroken_c.item(), 40)
    np.testing.assert_array_equal(weights_of(resumed), weights_of(unbroken))


def test_a_model_cannot_be_loaded_without_its_output_transform():
    net = network()
    net.apply_output_transform(lambda x, y: x * y)
    path = compiled(net=net).save("model")
    with pytest.raises(RuntimeError, match="saved with an output transform"):
        compiled().restore(path)


@pytest.mark.parametrize("data", [None, problem()])
def test_a_model_loads_and_predicts_without_compile(data):
    trained = compiled()
    converge(trained)
    loaded = dde.Model(data, network())
    loaded.restore(trained.save("model"))
    x = line().uniform_points(5)
    np.testing.assert_allclose(loaded.predict(x), bump(x), atol=1e-2)
    np.testing.assert_array_equal(loaded.predict(x), trained.predict(x))
