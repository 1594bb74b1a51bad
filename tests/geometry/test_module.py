import numpy as np
import pytest
import torch

from pinn.geometry import Hypercube, Interval, Rectangle


def test_sobol_points_are_those_of_joe_and_kuo():
    ours = Hypercube([0] * 16, [1] * 16).random_points(2047, "Sobol")
    theirs = torch.quasirandom.SobolEngine(16).draw(2048, dtype=torch.float64)
    np.testing.assert_array_equal(ours, theirs[1:])


def test_sobol_points_fill_every_stratum_in_many_dimensions():
    points = Hypercube([0] * 100, [1] * 100).random_points(255, "Sobol")
    assert (np.arange(1, 256) == np.sort(points * 256, axis=0).T).all()


def test_tolerances_follow_the_precision_of_the_points():
    box = Rectangle([50, 50], [50.05, 50.05])
    rounded = box.random_boundary_points(100).astype(np.float32)
    assert box.on_boundary(rounded).all()
    assert not box.on_boundary(rounded.astype(np.float64)).all()
    assert list(Interval(0, 2).inside([[1], [3]])) == [True, False]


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
