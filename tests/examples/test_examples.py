"""A short run of every example, and its fields as VTK reads them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "examples").glob("*.cpp"))


#: The optimiser, its steps, the interior points, and a bound on the error.
SHORT_RUNS = {
    "allen_cahn": ("soap", 3000, 1000, 0.05),
    "burgers": ("soap", 3000, 1500, 0.1),
    "burgers_xpinn": ("gauss-newton", 40, 1500, 0.15),
    "cavity": ("soap", 3000, 700, 0.05),
    "cylinder": ("soap", 800, 400, 0.02),
    "elasticity": ("soap", 1500, 400, 0.05),
    "heat": ("gauss-newton", 20, 200, 1e-3),
    "kdv": ("soap", 2000, 600, 0.1),
    "kovasznay": ("soap", 1000, 300, 0.03),
    "poisson_100d": ("adam", 2000, 128, 0.1),
    "poisson_lshape": ("gauss-newton", 20, 300, 0.01),
    "two_materials": ("gauss-newton", 40, 500, 1e-3),
    "wave": ("soap", 1500, 500, 0.02),
}
#: The errors of these have tests of their own, below or in test_helmholtz.py.
OTHERS = "euler_beam helmholtz helmholtz_decomposed inverse_diffusion inverse_lorenz poisson_mesh"


@pytest.fixture
def example(run, tmp_path):
    def example(name, *flags, **options):
        done = run(f"examples/{name}", *flags, "--output=out", **options)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stdout
        return json.loads((tmp_path / "out/summary.json").read_text())

    return example


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_learns_on_taylor_alike_on_one_and_two_ranks(example, tmp_path, name):
    flags = ["--iterations=30", "--num-domain=64", "--precision=float64", "--engine=taylor"]
    one, two = (example(name, *flags, "--optimizer=adam", ranks=ranks) for ranks in (None, 2))
    assert two["ranks"] == 2
    assert two["final_loss"] == pytest.approx(one["final_loss"], rel=1e-8)
    assert two["figures"] == pytest.approx(one["figures"], rel=1e-8)
    assert two["l2_relative_error"] or two["figures"]
    with h5py.File(tmp_path / "out/history.h5") as history:
        assert two["best_loss"] < history["train_loss"][0].sum()


@pytest.mark.parametrize("name", sorted({*EXAMPLES} - {*OTHERS.split()}))
def test_a_short_run_comes_near_the_truth(example, name):
    optimizer, steps, points, bound = SHORT_RUNS[name]
    precision = "float64" if optimizer == "gauss-newton" else "float32"
    flags = ["--optimizer", optimizer, "--iterations", steps, "--num-domain", points]
    summary = example(name, *flags, "--precision", precision, "--threads=1")
    errors = [value for figure, value in summary["figures"].items() if "error" in figure]
    assert max(errors or [summary["l2_relative_error"]]) < bound


def test_overlapping_subdomains_solve_helmholtz(example):
    summary = example("helmholtz_decomposed", "--wavenumber=4", "--time-limit=300", "--threads=1")
    assert summary["l2_relative_error"] < 1e-8


@pytest.mark.parametrize(
    ("optimizer", "steps", "error"),
    [
        ("lbfgs", 2000, 1e-4),
        ("gauss-newton", 100, 1e-7),
        ("ssbroyden", 300, 1e-5),
        ("soap", 2000, 0.1),
    ],
)
def test_each_optimiser_solves_the_beam(example, optimizer, steps, error):
    flags = ["--optimizer", optimizer, "--iterations", steps, "--precision=float64", "--threads=1"]
    assert example("euler_beam", *flags)["l2_relative_error"] < error


def test_auto_takes_float64_and_a_time_limit_but_no_iterations(run, tmp_path):
    done = run("examples/kovasznay", "--optimizer=auto", "--time-limit=1e-6", "--output=out")
    assert (done.returncode, "NOT CONVERGED" in done.stdout) == (0, True)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["precision"], summary["stop"]) == ("float64", "the time is up")
    refused = run("examples/kovasznay", "--optimizer=auto", "--iterations=5")
    assert (refused.returncode, "does not take it" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("inverse_diffusion", {"D": 0.1}),
        ("inverse_lorenz", {"sigma": 10, "rho": 15, "beta": 8 / 3}),
    ],
)
def test_coefficients_are_recovered_within_a_percent(example, name, truth):
    assert example(name, "--threads=1")["variables"] == pytest.approx(truth, rel=0.01)


def test_a_diffusivity_is_found_from_a_spreadsheet(example, tmp_path):
    x, t = np.random.default_rng(1).random((2, 60))
    rows = np.c_[t, x, np.exp(-0.3 * np.pi**2 * t) * np.sin(np.pi * x)]
    lines = ["Rod", "T;X;U", *(";".join(map(str, row)).replace(".", ",") for row in rows)]
    (tmp_path / "rod.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    summary = example("inverse_diffusion", "--data=rod.csv", "--threads=1")
    assert summary["variables"]["D"] == pytest.approx(0.3, rel=0.01)


def test_a_mesh_comes_from_a_file_or_is_refused_on_every_rank(example, run, tmp_path):
    lines = ["v 0 0 0", "v 50 0 0", "v 0 50 0", "v 0 0 50", "f 1 3 2", "f 1 2 4", "f 1 4 3"]
    (tmp_path / "open.obj").write_text("\n".join(lines))
    (tmp_path / "closed.obj").write_text("\n".join([*lines, "f 2 3 4"]))
    summary = example("poisson_mesh", "--mesh=closed.obj", "--iterations=1000", "--num-domain=200")
    assert summary["l2_relative_error"] < 0.1
    done = run("examples/poisson_mesh", "--mesh=open.obj", ranks=2)
    assert done.returncode == 1
    assert done.stderr.count("open.obj") == 2
    assert run("examples/heat", "--mesh=closed.obj").returncode == 2


def read_fields(path, time=None):
    """The points, arrays and total size of the cells, and the times that the file has."""
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
    from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter

    reader.SetFileName(str(path))
    reader.Update() if time is None else reader.UpdateTimeStep(time)
    grid = reader.GetOutput()
    data = grid.GetPointData()
    arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
    fields = {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}
    sizes = vtkCellSizeFilter()
    sizes.SetInputData(grid)
    sizes.Update()
    kinds = map(sizes.GetOutput().GetCellData().GetArray, ("Length", "Area", "Volume"))
    size = sum(vtk_to_numpy(kind).sum() for kind in kinds)
    times = reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS())
    return vtk_to_numpy(grid.GetPoints().GetData()).copy(), fields, size, times


def test_vtk_reads_a_time_series_with_its_derivatives_and_residual(example, tmp_path):
    example("heat", "--iterations=20", "--precision=float64", ranks=2)
    points, fields, length, times = read_fields(tmp_path / "out/solution.vtkhdf", time=0.7)
    assert times == pytest.approx(np.linspace(0, 1, 11))
    assert length == pytest.approx(1)
    x, k, a = points[:, 0], np.pi / 2, 0.55
    np.testing.assert_allclose(fields["u_exact"], np.exp(-k * k * a * 0.7) * np.sin(k * x))
    slope = fields["grad_u0"][:, 0]
    np.testing.assert_allclose(np.gradient(fields["u"], x, edge_order=2), slope, atol=1e-4)
    residual = fields["du0_dt"] - a * np.gradient(slope, x, edge_order=2)
    np.testing.assert_allclose(fields["residual"], residual, atol=1e-4)


def test_vtk_reads_cells_that_keep_to_the_geometry(example, tmp_path):
    example("elasticity", "--iterations=1")
    points, fields, area, _ = read_fields(tmp_path / "out/solution.vtkhdf")
    radius = np.linalg.norm(points, axis=1)
    assert 1 - 1e-9 < radius.min() < radius.max() < 2 + 1e-9
    assert area == pytest.approx(0.75 * np.pi, rel=1e-3)
    assert fields["u"].shape == fields["residual"].shape == (len(points), 2)

    example("poisson_mesh", "--iterations=1")
    points, fields, volume, _ = read_fields(tmp_path / "out/solution.vtkhdf")
    x, y, z = 1.4 * points.T
    sagitta = 0.6 * (1 - np.cos(np.pi / 64))  # by which the mesh's facets cut into the hole
    assert np.hypot(np.hypot(x, y) - 1, z).max() < 0.4 + sagitta + 1e-6
    assert volume * 1.4**3 == pytest.approx(2 * np.pi**2 * 0.16, rel=0.03)
    np.testing.assert_allclose(fields["u_exact"], np.sin(2 * points + 1).prod(1), atol=1e-6)
