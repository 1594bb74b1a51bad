import numpy as np
import pytest
import torch

import pinn as dde
from pinn.geometry import Disk, GeometryXTime, Hypercube, Interval, Rectangle, TimeDomain
from problems import bump, compiled, converge, error_of, on_boundary, problem, square


def test_sobol_points_are_those_of_joe_and_kuo():
    ours = Hypercube([0] * 3667, [1] * 3667).random_points(1023, "Sobol")
    theirs = torch.quasirandom.SobolEngine(3667).draw(1024, dtype=torch.float64)
    np.testing.assert_array_equal(ours, theirs[1:])
    with pytest.raises(ValueError, match="at most 3667 axes"):
        Hypercube([0] * 3668, [1] * 3668).random_points(1, "Sobol")


def test_sobol_points_fill_every_stratum_in_many_dimensions():
    points = Hypercube([0] * 100, [1] * 100).random_points(255, "Sobol")
    assert (np.arange(1, 256) == np.sort(points * 256, axis=0).T).all()


def test_one_point_gets_one_answer():
    assert square().on_boundary([1, 0.5]) and not square().on_boundary(np.float32([0.9, 0.5]))  # noqa: PT018
    assert square().boundary_normal([1, 0.5]).tolist() == [1, 0]
    assert square().boundary_normal([[0.5, 0.5]]).tolist() == [[0, 0]]
    assert list(Interval(0, 2).inside([[1], [3]])) == [True, False]


def test_grids_have_the_boundary_unless_asked_not_to():
    assert Interval(0, 1).uniform_points(3).ravel().tolist() == [0, 0.5, 1]
    assert Interval(0, 1).uniform_points(3, False).ravel().tolist() == [0.25, 0.5, 0.75]
    assert Rectangle([0, 0], [2, 1]).uniform_points(8).shape == (8, 2)
    grid = GeometryXTime(Interval(0, 1), TimeDomain(0, 1)).uniform_points(4)
    assert grid.tolist() == [[0, 0], [1, 0], [0, 1], [1, 1]]


def test_random_points_follow_numpys_seed():
    line = Interval(0, 1)
    np.random.seed(1)
    first, second = line.random_points(3), line.random_points(3)
    np.random.seed(1)
    assert (line.random_points(3) == first).all()
    assert (first != second).all()


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match="unknown point distribution"):
        Interval(0, 1).random_points(3, "sobel")
    with pytest.raises(ValueError, match=r"shape \(N, 1\)"):
        Interval(0, 1).inside([0.5, 0.6])


def test_a_mesh_file_has_named_parts(tmp_path):
    faces = "g floor\nf 1 3 2\ng roof\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n" + faces)
    mesh = dde.geometry.Mesh("a.obj")
    assert mesh.volume == pytest.approx(1 / 6)
    data = problem(mesh, conditions=dde.DirichletBC(mesh, 0, "floor"), num_boundary=50)
    assert len(data.train_x_bc) > 5
    assert not data.train_x_bc[:, 2].any()
    with pytest.raises(ValueError, match="no part 'flor'.*floor"):
        dde.DirichletBC(mesh, 0, "flor")


def test_a_part_can_be_named_by_a_predicate():
    upper = Disk([0, 0], 1).named("upper", lambda x: x[1] > 0).translated([0, 5])
    assert (upper.random_boundary_points(20, part="upper")[:, 1] >= 5).all()


class Square(dde.geometry.Geometry):
    def __init__(self):
        super().__init__(2, ([0, 0], [1, 1]), 2**0.5)

    def inside(self, x):
        return np.abs(x - 0.5).max(axis=-1) <= 0.5

    def on_boundary(self, x):
        return np.isclose(np.abs(x - 0.5).max(axis=-1), 0.5)

    def random_points(self, n, random="pseudo"):
        return np.random.rand(n, 2)

    def random_boundary_points(self, n, random="pseudo"):
        points = np.random.rand(n, 2)
        points[np.arange(n), np.random.randint(2, size=n)] = np.random.randint(2, size=n)
        return points


def test_a_geometry_in_python_solves_poisson_and_resamples(float64):
    model = compiled(problem(Square(), num_domain=100, num_boundary=60))
    before = model.data.train_x_all
    model.train(1, callbacks=[dde.callbacks.PDEPointResampler(1)])
    assert (model.data.train_x_all == before).all(axis=1).tolist() == [True] * 60 + [False] * 100
    converge(model, 3000)
    assert error_of(model, bump) < 0.02


def test_a_geometry_in_python_combines_with_shapes_and_time():
    hole = Disk([0.5, 0.5], 0.25)
    domain = GeometryXTime(Square() - hole, TimeDomain(0, 2))
    conditions = [dde.DirichletBC(domain, 0, on_boundary), dde.IC(domain, 0, on_boundary)]
    data = dde.data.TimePDE(domain, lambda x, u: u, conditions, 50, 40, 30)
    assert data.num_bcs == [40, 30]
    assert (hole.signed_distance(data.train_x_all[:, :2]) > -1e-6).all()
    assert 5 < hole.on_boundary(data.train_x_bc[:40, :2]).sum() < 35


def test_an_overridden_sampler_is_used():
    class Diagonal(Rectangle):
        def random_points(self, n, random="pseudo"):
            return np.linspace([0.1, 0.1], [0.9, 0.9], n)

    points = problem(Diagonal([0, 0], [1, 1]), conditions=[], num_boundary=0).train_x_all
    assert (points[:, 0] == points[:, 1]).all()
