"""The manual's programs run, and the files that it names are there."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import pinn as dde
from problems import compiled, error_of, network, on_boundary, poisson, problem, square

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_first_solve_runs_on_two_ranks_and_conserves_heat(script):
    assert script(code_of("docs/start.md"), 2).count("at the tip") == 1
    subprocess.run([sys.executable, "-m", "pinn", "plot", "results/fin"], check=True)
    assert Path("results/fin/solution.png").exists()

    net = dde.nn.load("results/fin/model.h5")
    angles = torch.arange(100, dtype=torch.float64) * np.pi / 50
    rays = torch.stack([angles.cos(), angles.sin()], 1)
    pipe = (0.3 * rays).requires_grad_()
    [slopes] = torch.autograd.grad(net(pipe).sum(), pipe)
    gained = -0.3 * (slopes * rays).sum(1).mean()
    lengths = 0.7 + 0.2 * torch.cos(3 * angles)
    radii = 0.3 + lengths * (torch.arange(100)[:, None] + 0.5) / 100
    u = net((radii[..., None] * rays).flatten(0, 1)).view(radii.shape)
    assert (4 * u * radii * lengths).mean().item() == pytest.approx(gained.item(), rel=5e-3)
    np.testing.assert_allclose(net(pipe).detach(), 1, atol=5e-3)


def test_the_readmes_example_gives_the_air_the_heat_of_the_pipe():
    example, names = code_of("README.md"), {}
    assert example in (ROOT / "examples/hot_pipe.py").read_text()
    exec(example.replace("solve(", "solve(time_limit=600, "), names)
    model, block = names["model"], names["block"]
    assert model.report.converged

    def through(part, flux):
        return model.integrate(dde.icbc.Integral(block, flux, part, 20_000))[0]

    def gained(x, T, n):
        return 1.4 * (dde.grad.jacobian(T, x) * n).sum(1, keepdim=True)

    lost = through("faces", lambda x, T, n: 10 * (T - 293))
    assert through("pipe", gained) == pytest.approx(lost, rel=1e-3)


def test_a_shape_a_condition_and_a_network_of_ones_own():
    names = {}
    exec(code_of("docs/extending.md"), names)
    assert names["model"].predict([[0.3, 0.5]]).item() == pytest.approx(0.15, abs=1e-3)


def test_a_decomposed_network(float64):
    geometry = square()
    walls = dde.DirichletBC(geometry, lambda _: 0, on_boundary)
    names = {
        "dde": dde,
        "square": geometry,
        "data": problem(geometry, poisson, walls, num_domain=2000),
    }
    exec(code_of("docs/decomposition.md").replace(".solve()", ".solve(time_limit=1)"), names)
    assert names["net"].weights.numel() == 16 * 16 * 65


def test_solving_from_the_physics_alone():
    names = {}
    exec(code_of("docs/solve.md"), names)
    assert names["model"].report.converged
    assert names["model"].predict([[1e-3]]).item() == pytest.approx(310, abs=1e-5)


def test_stages_of_ones_own(float64):
    model = dde.Model(problem(), network())
    exec(code_of("docs/optimizers.md"), {"dde": dde, "model": model})
    assert error_of(model) < 1e-5


def test_a_job_on_a_mesh():
    faces = ["1 3 2", "1 2 4", "1 4 3", "2 3 4"]
    Path("bracket.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
        + "".join(f"g {'clamp' if i == 0 else 'free'}\nf {f}\n" for i, f in enumerate(faces))
    )
    before, after = code_of("docs/python.md").replace(".msh", ".obj").split("...")
    names = {"dde": dde}
    exec(before, names)
    names["model"] = compiled(
        problem(names["part"], poisson, names["fixed"], num_domain=200, num_boundary=40),
        names["net"],
    )
    exec(after.replace("50_000", "1000"), names)
    assert {"model.h5", "solution.vtkhdf", "trace.json"} <= {
        path.name for path in Path("job").iterdir()
    }


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_every_listing_is_run(page):
    text = page.read_text()
    assert "```python" not in text or f'code_of("docs/{page.name}")' in Path(__file__).read_text()
    runner = (ROOT / "tests/manual/listings_test.cpp").read_text()
    for number in range(text.count("```cpp")):
        assert f"#include <{page.stem}_{number + 1}.inc>" in runner


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    folders = "benchmarks|distributed|examples|geometry|pinn|python|tests|tools"
    paths = re.findall(rf"`((?:{folders})/[a-z_/]*(?:\.\w+)?)`", page.read_text())
    missing = {path for path in paths if not (ROOT / path).exists()}
    assert missing <= {"examples/parabola.cpp"}  # which the reader writes
