"""pinn-predict, against the network written out in NumPy."""

import h5py
import numpy as np
import pytest

PREDICT = "programs/pinn-predict"
CLEAN = "x,y\n0.5,-1.25\n2,0.125\n1e-3,3\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory, run_in):
    folder = tmp_path_factory.mktemp("model")
    flags = ["--constraint=soft", "--iterations=3", "--precision=float64", "--output=."]
    assert run_in(folder, "examples/helmholtz", *flags).returncode == 0
    return folder / "model.h5"


def network(model, x):
    with h5py.File(model) as file:
        for k in range(4):
            x = x @ file[f"linears.{k}.weight"][()].T + file[f"linears.{k}.bias"][()]
            x = np.sin(x) if k < 3 else x
    return x


@pytest.mark.parametrize(("ranks", "devices"), [(None, "1"), (3, "1"), (None, "2")])
def test_values_and_derivatives_come_in_order(run, model, tmp_path, ranks, devices):
    x = np.random.default_rng(1).uniform(size=(2501, 2))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["points"] = x
    for out in ("out.h5", "out.csv"):
        flags = [model, "in.h5", out, "--gradient", "--laplacian"]
        done = run(PREDICT, *flags, ranks=ranks, environment={"PINN_DEVICES": devices})
        assert done.returncode == 0, done.stderr
    with h5py.File(tmp_path / "out.h5") as file:
        table = np.hstack([file[name] for name in ("x", "u", "gradient", "laplacian")])
    header, *rows = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "x0,x1,u0,du0_dx0,du0_dx1,laplacian_u0"
    assert np.array_equal(np.loadtxt(rows, delimiter=","), table)

    h, u = 1e-4, network(model, x)
    ahead, behind = (np.hstack([network(model, x + s * e) for e in np.eye(2)]) for s in (h, -h))
    np.testing.assert_allclose(table[:, :3], np.hstack([x, u]), rtol=0, atol=1e-13)
    np.testing.assert_allclose(table[:, 3:5], (ahead - behind) / (2 * h), rtol=0, atol=1e-8)
    np.testing.assert_allclose(table[:, 5], (ahead + behind - 2 * u).sum(1) / h**2, atol=1e-6)


def test_hdf5_points_may_be_columns_integers_or_our_own_solution(run, model, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["X"], file["Y"], file["probes/t"] = [1, 2], [0.5, 3], [7, 8]
        file["elsewhere"] = h5py.ExternalLink(str(model), "/")

    def points(*arguments):
        assert run(PREDICT, model, *arguments, "out.csv").returncode == 0
        return np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, :2]

    assert points("in.h5").tolist() == [[1, 0.5], [2, 3]]
    assert points("--columns=probes/t,x", "in.h5").tolist() == [[7, 1], [8, 2]]
    assert points(model.with_name("solution.h5")).shape == (10_000, 2)
    done = run(PREDICT, model, "in.h5", "out.csv", "--columns=elsewhere/probe_points")
    assert 'has no readable "elsewhere/probe_points"' in done.stderr


@pytest.mark.parametrize(
    ("points", "out", "cause"),
    [
        ("absent.csv", "out.csv", "absent.csv does not exist"),
        ("in.csv", "out.xlsx", '".csv", ".h5", ".hdf5"'),
        ("in.csv", "./in.csv", "would replace the input in.csv"),
        ("bad.csv", "out.csv", 'bad.csv has "two" on line 3 in column 1'),
    ],
)
def test_bad_input_is_named_on_every_rank(run, model, tmp_path, points, out, cause):
    (tmp_path / "in.csv").write_text(CLEAN)
    (tmp_path / "bad.csv").write_text(CLEAN.replace("2,0", "two,0"))
    done = run(PREDICT, model, points, out, ranks=2)
    assert done.returncode == 1
    assert done.stderr.count(cause) == 2
    assert (tmp_path / "in.csv").read_text() == CLEAN
    assert not (tmp_path / "out.csv").exists()


def test_a_model_that_needs_its_transform_is_refused(run, solve, tmp_path):
    solve("--iterations=0")
    (tmp_path / "in.csv").write_text(CLEAN)
    done = run(PREDICT, "out/model.h5", "in.csv", "out.csv")
    assert done.returncode == 1
    assert "was saved with an output transform" in done.stderr
