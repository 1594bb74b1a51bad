"""What DeepXDE's users reach for beyond its examples, and what the manual promises in Python."""

import copy
import pickle

import numpy as np
import pytest
import torch

import pinn as dde
from pinn import plots
from pinn.geometry import Disk, GeometryXTime, Partition, Rectangle, TimeDomain
from problems import bump, compiled, exactly, line, losses_of, network, problem, square, weights_of

COPIES = [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))]


def is_high(x):
    return x[1] > 0.9


@pytest.mark.parametrize("copied", COPIES)
def test_a_copied_model_predicts_and_trains_as_the_first(copied):
    plate = (square() - Disk([0.5, 0.5], 0.2).named("hole")).named("lid", is_high).rotated(0.1)
    conditions = [dde.DirichletBC(plate, bump, "hole"), dde.PointSetBC([[0.1, 0.2]], [[1]])]
    first = compiled(problem(plate, conditions=conditions, num_boundary=30))
    first.data.add_anchors([[0.2, 0.2]])
    first.train(2)
    second, before = copied(first), weights_of(first)
    second.compile("adam", lr=1e-2)
    second.train(2)
    np.testing.assert_array_equal(weights_of(first), before)
    first.compile("adam", lr=1e-2)
    first.train(2)
    np.testing.assert_allclose(weights_of(second), weights_of(first), atol=1e-6)
    assert second.losshistory.steps == first.losshistory.steps


@pytest.mark.parametrize("copied", COPIES)
def test_a_decomposed_network_and_a_variable_can_be_copied(copied):
    net = dde.nn.Decomposed(network(), Partition.grid(line(), [3], 0.5))
    x = torch.rand(5, 1)
    assert copied(net)(x).equal(net(x))
    variable = copied(dde.Variable(2.0, name="k", bounds=(0, 3)))
    assert (variable.item(), variable.label, variable.bounds) == (2, "k", (0, 3))


def test_torchs_adam_gives_its_settings_and_variables():
    def trained(by_name):
        dde.config.set_random_seed(1)
        net, c = network(), dde.Variable(1.0)
        model = dde.Model(problem(pde=lambda x, u: u - c), net)
        if by_name:
            model.compile("adam", lr=0.1, beta1=0.5, external_trainable_variables=c)
        else:
            model.compile(torch.optim.Adam([*net.parameters(), c], 0.1, (0.5, 0.999)))
        model.train(3)
        return [*weights_of(model), c.item()]

    assert trained(by_name=False) == trained(by_name=True)
    net = network()
    with pytest.raises(dde.Unsupported, match="plain Adam or AdamW"):
        dde.Model(problem(), net).compile(torch.optim.SGD(net.parameters(), 0.1))


def test_deepxdes_other_paths_lead_somewhere():
    from pinn.nn.pytorch.fnn import FNN
    from pinn.nn.pytorch.nn import NN

    assert (FNN, NN, dde.nn.pytorch.nn.NN) == (dde.nn.FNN, dde.nn.NN, dde.nn.NN)
    assert dde.nn.activations.get("tanh") is torch.tanh
    weights = dde.nn.initializers.get("Glorot normal")(torch.empty(300, 100))
    assert weights.std().item() == pytest.approx(200**-0.5, rel=0.02)
    assert not dde.nn.initializers.get("zeros")(torch.ones(3)).any()
    dde.backend.set_default_backend("pytorch")
    dde.config.real.set_float64()
    assert dde.config.real(np) is np.float64
    assert Rectangle([0, 0, 0], [1, 2, 3]).volume == 6
    with pytest.raises(dde.Unsupported, match="replace_with_anchors"):
        problem().train_x = np.zeros((1, 1))


def test_a_condition_on_space_holds_at_all_times():
    rod = line()
    domain = GeometryXTime(rod, TimeDomain(0, 1))
    points = [
        dde.data.TimePDE(domain, None, dde.DirichletBC(on, 0), 9, 9, 9).train_x_bc
        for on in (domain, rod, line())
    ]
    np.testing.assert_array_equal(points[1], points[0])
    np.testing.assert_array_equal(points[2], points[0])


def test_an_operator_with_normals_is_fused_and_weights_go_by_name():
    disk = Disk([0, 0], 2).named("rim")

    def flux(x, u, normals):
        return (dde.grad.jacobian(u, x) * normals).sum(1)

    data = problem(disk, conditions=dde.OperatorBC(disk, flux, normals=True).named("flux"))
    net = exactly(lambda x: x.square().sum(1, keepdim=True), 2)
    model = compiled(data, net, engine="taylor", loss_weights={"flux": 10})
    assert losses_of(model)[1] == pytest.approx(10 * 4**2, rel=1e-5)
    assert disk.measure("rim") == pytest.approx(4 * np.pi)
    with pytest.raises(ValueError, match="but the terms are"):
        compiled(data, loss_weights={"wall": 1})


def test_a_constant_field_is_drawn_in_its_own_colour():
    model = compiled(problem(square()), exactly(lambda x: 300, 2))
    lower, upper = plots.solution(model).axes[0].collections[0].get_clim()
    assert (lower + upper) / 2 == pytest.approx(300)
    assert lower < 300


def test_a_condition_has_its_parts_name_and_points_of_its_own():
    plate = square()
    conditions = [
        dde.DirichletBC(plate, 0, "left", num_points=37),
        dde.NeumannBC(plate, 0, "top"),
        dde.DirichletBC(plate, 0, "top"),
        dde.RobinBC(plate, lambda x, u: u, lambda x, _: x[1] == 0, num_points=400, name="floor"),
    ]
    data = problem(plate, conditions=conditions)
    assert data.num_bcs == [37, 2, 2, pytest.approx(100, abs=1)]
    before = data.train_x_bc[:37]
    assert not before[:, 0].any()
    data.resample_train_points()
    assert not np.isin(data.train_x_bc[:37, 1], before[:, 1]).any()
    net = network(2)
    plain, weighted = (compiled(data, net, loss_weights=w) for w in (None, {"top": 3}))
    assert plain.losshistory.loss_names == ["pde", "left", "top[0]", "top[1]", "floor"]
    assert losses_of(weighted) / losses_of(plain) == pytest.approx([1, 1, 3, 3, 1], rel=1e-5)


def test_an_initial_condition_has_points_of_its_own():
    domain = GeometryXTime(line(), TimeDomain(2, 3))
    points = dde.data.TimePDE(domain, None, dde.IC(domain, 0, num_points=11), 9).train_x_bc
    assert points[:, 1].tolist() == [2] * 11


def test_a_periodic_image_lies_on_a_shape_that_has_been_cut():
    plate = Rectangle([0, 0], [2, 1]) - Rectangle([1, -1], [3, 2]) - Disk([0.5, 0.25], 0.1)
    points = [[0, 0.25], [1, 0.25], [0.4, 0.25]]
    np.testing.assert_allclose(plate.periodic_point(points, 0), np.array(points)[[1, 0, 2]])
    np.testing.assert_allclose(plate.periodic_point([1, 0.5], 0), [0, 0.5])
    data = problem(plate, conditions=dde.PeriodicBC(plate, 0, "left"), num_boundary=50)
    assert {*data.train_x_bc[:, 0]} == {0, 1}
    bracket = Rectangle([0, 0], [2, 1]) | Rectangle([0, 0], [1, 2])
    np.testing.assert_allclose(bracket.periodic_point([[0, 1.5]], 0), [[1, 1.5]])
    with pytest.raises(ValueError, match="has no image on the boundary at the other end"):
        compiled(problem(bracket, conditions=dde.PeriodicBC(bracket, 0), num_boundary=50))


@pytest.mark.parametrize(
    "residual",
    [
        lambda x, u: u[x[:, 0] > 0.5] - 1,
        lambda x, u: u[:1] - 1,
        lambda x, u: u.mean().reshape(1, 1) - 1,
    ],
)
def test_a_residual_may_have_fewer_rows_than_there_are_points(residual):
    model = compiled(problem(pde=residual, conditions=[]))
    x = torch.tensor(model.data.train_x_all)
    expected = residual(x, model.net(x)).square().mean().item()
    assert losses_of(model) == pytest.approx([expected], rel=1e-5)


def test_a_mask_that_drops_no_point_of_the_first_look_is_refused():
    data = problem(
        pde=lambda x, u: u[x[:, 0] > 2e-4], conditions=[], num_domain=20_000, num_boundary=0
    )
    with pytest.raises(ValueError, match="multiply by the mask"):
        losses_of(compiled(data))


def test_a_solution_of_one_column_is_compared_with_every_output():
    def model(solution):
        data = problem(pde=lambda x, u: u - x, conditions=[], solution=solution)
        return compiled(data, network(1, 3), metrics=["mean squared error"])

    with pytest.warns(UserWarning, match="the metrics compare every output"):
        state = model(np.sin).train(1)[1]
    expected = np.mean((state.y_pred_test - np.sin(state.X_test)) ** 2)
    assert state.metrics_test == pytest.approx([expected])
    with pytest.raises(ValueError, match=r"the solution has shape \(\d+, 2\)"):
        model(lambda x: np.c_[x, x]).train(1)


@pytest.mark.parametrize("count", [7, 32])
def test_there_may_be_as_many_outputs_as_points(count):
    data = problem(pde=lambda x, u: u - x, conditions=[], num_domain=count, num_boundary=0)
    model, x = compiled(data, network(1, count)), torch.tensor(data.train_x_all)
    assert losses_of(model) == pytest.approx([(model.net(x) - x).square().mean().item()], rel=1e-5)


@pytest.mark.parametrize("shape", [(7,), (7, 1), (7, 3)])
def test_the_metrics_follow_their_definitions(shape):
    truth, found = np.random.default_rng(0).normal(size=(2, *shape))
    errors, norm = found - truth, np.linalg.norm
    percentages = 100 * abs(errors / truth)
    expected = {
        "l2 relative error": norm(errors) / norm(truth),
        "mean l2 relative error": np.mean(
            [norm(e) / norm(t) for e, t in zip(errors, truth, strict=True)]
        ),
        "MSE": np.mean(errors**2),
        "max absolute error": abs(errors).max(),
        "MAPE": percentages.mean(),
        "max APE": percentages.max(),
        "APE SD": percentages.std(),
    }
    assert {name: dde.metrics.get(name)(truth, found) for name in expected} == pytest.approx(
        expected
    )
    truth[0] = np.nan
    without = dde.metrics.nanl2_relative_error(truth, found)
    assert without == pytest.approx(norm(errors[1:]) / norm(truth[1:]))
