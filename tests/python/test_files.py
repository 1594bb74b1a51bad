import os
import pickle
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import pinn as dde
from pinn import plots
from problems import bump, compiled, inverse, line, network, problem, square, weights_of


def constrained(scale=1):
    net = network(2)
    net.apply_feature_transform(lambda x: 2 * x - 1)
    net.apply_output_transform(lambda x, y: scale * x[:, :1] * y)
    return net


def test_dat_files_have_deepxdes_columns():
    model = compiled(problem(num_test=5), metrics=["l2 relative error"])
    history, state = model.train(4, display_every=2)
    dde.saveplot(history, state, output_dir="new/folder")
    heads = [
        Path(f"new/folder/{n}.dat").read_text().split("\n")[0] for n in ("loss", "train", "test")
    ]
    assert heads == ["# step, loss_train, loss_test, metrics_test", "# x, y", "# x, y_true, y_pred"]
    last = [4, *history.loss_train[2], *history.loss_test[2], *history.metrics_test[2]]
    assert np.loadtxt("new/folder/loss.dat")[2].tolist() == last
    test = np.loadtxt("new/folder/test.dat")
    assert test.shape == (8 + 5, 3)
    np.testing.assert_allclose(test[:, 1:], np.hstack([bump(test[:, :1]), state.best_y]), atol=1e-6)
    assert [path.name for path in plots.save_all("new/folder", ".")] == [
        "solution.png",
        "error.png",
        "losses.png",
    ]


def test_a_model_from_python_predicts_in_cpp(run):
    net = dde.nn.PFNN(
        [2, [4, 3], 2],
        "sin",
        periodic=[dde.nn.PeriodicFeatures(1, 2)],
        factors=[square().distance_factor()],
    )
    model = compiled(problem(square()), net)
    model.train(3)
    x = square().random_points(7)
    np.savetxt("x.csv", x, delimiter=",")
    assert run("programs/pinn-predict", model.save("m"), "x.csv", "u.csv").returncode == 0
    np.testing.assert_allclose(
        dde.utils.read_columns("u.csv", ["u0", "u1"]), model.predict(x), atol=1e-6
    )
    np.testing.assert_array_equal(
        dde.Model(None, dde.nn.load("m-3.h5")).predict(x), model.predict(x)
    )


def test_a_run_in_cpp_loads_and_plots_in_python(solve):
    solve("--iterations", 3, ranks=2)
    with pytest.raises(RuntimeError, match="saved with an output transform"):
        dde.nn.load("out/model.h5")
    net = dde.nn.load("out/model.h5", output_transform=lambda x, y: (x * (1 - x)).prod(1, True) * y)
    with h5py.File("out/solution.h5") as file:
        np.testing.assert_allclose(net(torch.tensor(file["x"][()])).detach(), file["u"], atol=1e-6)
        assert np.bincount(file["point_replicas"]).tolist() == [240, 240]
    subprocess.run([sys.executable, "-m", "pinn", "plot", "out"], check=True, timeout=120)
    pictures = {path.stem for path in Path("out").glob("*.png")}
    assert pictures == {"solution", "error", "residual", "points", "losses"}


@pytest.mark.parametrize("dim", [1, 2, 3, 4, 6])
def test_a_picture_has_panels_that_suit_the_dimension(dim):
    space = dde.geometry.Hypercube([0] * max(dim - 1, 1), [1] * max(dim - 1, 1))
    domain = dde.geometry.GeometryXTime(space, dde.geometry.TimeDomain(0, 1)) if dim > 1 else space
    model = compiled(problem(domain))
    model.train(1)
    model.write_results("out")
    for source in (model, "out"):
        figure = plots.residual(source)
        assert len(figure.axes) == {1: 1, 2: 3}.get(dim, 5)  # with a colour bar
        assert ("at t = " in figure.axes[0].get_title()) == (dim > 2)
    assert len(plots.losses("out").axes[0].lines) == 4


@pytest.mark.parametrize(("cut", "labels"), [(0, "yz"), (1, "xz"), (2, "xy")])
def test_a_solid_is_cut_across_any_axis_and_shows_derived_fields(cut, labels):
    sides = [1, 2, 3]
    model = compiled(problem(dde.geometry.Cuboid([0, 0, 0], sides)))
    panels = plots.derived(model, {"place": lambda x, u: x[:, cut]}, cut=cut).axes[:4]
    for panel in panels:
        assert panel.get_xlabel() + panel.get_ylabel() == labels
        level = float(panel.get_title().removeprefix(f"place at {'xyz'[cut]} = "))
        np.testing.assert_allclose(panel.collections[0].get_array(), level, rtol=5e-3)
    assert level > 0.9 * sides[cut]
    with pytest.raises(ValueError, match="not axis 3 of 3"):
        plots.solution(model, cut=3)


def test_a_picture_leaves_a_small_hole_open_and_covers_the_rest():
    plate = square() - dde.geometry.Disk([0.5, 0.5], 0.08)
    model = compiled(problem(dde.geometry.GeometryXTime(plate, dde.geometry.TimeDomain(0, 1))))
    model.train(0)
    model.write_results("out")
    triangles = plots.solution("out").axes[0].collections[0].get_paths()
    for point, is_painted in (((0.49, 0.503), False), ((0.21, 0.703), True), ((0.68, 0.503), True)):
        assert any(triangle.contains_point(point) for triangle in triangles) == is_painted


def test_plotting_a_folder_without_a_run_is_an_error():
    with pytest.raises(ValueError, match="has neither the results"):
        plots.save_all(".", ".")


def test_vtk_has_the_solution_and_a_field_of_ones_own():
    model = compiled(problem(square()))
    model.write_vtk("u.vtkhdf", nodes=25, fields={"twice": lambda x, u: 2 * u})
    with h5py.File("u.vtkhdf") as file:
        expected = 2 * model.predict(file["VTKHDF/Points"][:, :2])
        np.testing.assert_allclose(
            np.ravel(file["VTKHDF/PointData/twice"]), expected[:, 0], atol=1e-6
        )


def test_vtk_steps_have_a_column_of_offsets_for_each_topology():
    rod = dde.geometry.GeometryXTime(dde.geometry.Interval(0, 1), dde.geometry.TimeDomain(0, 1))
    compiled(dde.data.TimePDE(rod, lambda x, u: u, [], 8), network(2)).write_vtk("u.vtkhdf")
    with h5py.File("u.vtkhdf") as file:
        steps = file["VTKHDF/Steps"]
        shape = len(steps["Values"]), 1
        assert steps["CellOffsets"].shape == steps["ConnectivityIdOffsets"].shape == shape


def test_vtk_has_all_of_a_shape_with_thin_fins():
    sink = dde.geometry.Cuboid([0, 0, 0], [30, 30, 3])
    for x in (2, 10, 18, 26):
        sink = sink | dde.geometry.Cuboid([x, 0, 3], [x + 2, 30, 23])
    compiled(problem(sink)).write_vtk("u.vtkhdf", nodes=500)
    with h5py.File("u.vtkhdf") as file:
        corners = file["VTKHDF/Points"][:][file["VTKHDF/Connectivity"][:].reshape(-1, 8)]
    assert np.ptp(corners, axis=1).prod(1).sum() == pytest.approx(30 * 30 * 3 + 4 * 2 * 30 * 20)


def test_an_export_needs_only_torch_and_onnx_agrees():
    net = constrained(dde.Variable(3.0))
    x = torch.rand(11, 2)
    plain = dde.nn.export(net, dim=2)
    assert all(type(part).__module__.startswith("torch") for part in plain.modules())
    assert all(
        type(value) in (torch.Tensor, torch.nn.Parameter) for value in plain.state_dict().values()
    )
    torch.testing.assert_close(plain(x), net(x))
    dde.nn.export_onnx(net, "net.onnx", dim=2)
    (found,) = ReferenceEvaluator("net.onnx").run(["u"], {"x": x.numpy()})
    np.testing.assert_allclose(found, net(x).detach(), atol=1e-6)


def test_features_factors_and_wiring_are_exported():
    net = dde.nn.FNN(
        [2, 5, 5, 6, 2],
        "tanh",
        normalization=dde.nn.Normalization([0.5, 0.2], [0.1, 2]),
        periodic=[dde.nn.PeriodicFeatures(1, 2.0, 2)],
        fourier=dde.nn.FourierFeatures([1.0], 3),
        factors=[dde.geometry.Disk([0, 0], 2).distance_factor(), None],
        wiring="pirate",
    )
    net.alphas[0].data.fill_(0.3)
    x = torch.rand(11, 2)
    torch.testing.assert_close(dde.nn.export(net)(x), net(x))
    dde.nn.export_onnx(net, "net.onnx")
    (found,) = ReferenceEvaluator("net.onnx").run(["u"], {"x": x.numpy()})
    np.testing.assert_allclose(found, net(x).detach(), atol=1e-6)


def test_a_module_of_ones_own_is_restored_whole_or_refused():
    def fourier(width=6):
        return dde.nn.MsFFN([1, width, 6, 1], "tanh", "Glorot normal", [2])

    trained = compiled(net=fourier())
    trained.train(3)
    path = trained.save("m")
    loaded = dde.Model(problem(), fourier())
    loaded.restore(path)
    np.testing.assert_array_equal(weights_of(loaded), weights_of(trained))
    changed = fourier()
    changed.apply_output_transform(lambda x, y: x * y)
    for net, message in [
        (fourier(8), "but the model's is"),
        (changed, "differ"),
        (network(), "holds a network MsFFN"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            dde.Model(problem(), net).restore(path)


def test_variables_come_back_whether_restore_or_compile_is_first():
    def start():
        c, scale = dde.Variable(1.0), dde.Variable(1.0, name="scale")
        net = network()
        net.apply_output_transform(lambda x, y: scale * y)
        return dde.Model(inverse(c), net), [c, scale]

    trained, variables = start()
    trained.compile("adam", 0.1, external_trainable_variables=variables)
    trained.train(5, model_save_path="m")
    loaded, fresh = start()
    loaded.restore("m-5.pt")
    loaded.compile("L-BFGS", external_trainable_variables=fresh)
    assert [v.item() for v in fresh] == [v.item() for v in variables] != [1, 1]
    assert loaded.train_state.step == 5


def test_a_checkpoint_of_another_run_gives_its_weights_and_says_so(capsys):
    trained, other = compiled(), compiled(lr=1e-3)
    trained.train(4, callbacks=[dde.callbacks.ModelCheckpoint("m", period=2)])
    assert sorted(os.listdir()) == ["m-2.h5", "m-4.h5"]
    other.restore("m-4.h5")
    assert "the optimiser starts afresh" in capsys.readouterr().out
    np.testing.assert_array_equal(weights_of(other), weights_of(trained))
    assert other.train(1)[1].step == 5


def test_a_state_dict_of_deepxdes_loads():
    saved = network()
    torch.save({"model_state_dict": saved.state_dict(), "optimizer_state_dict": {}}, "m-9.pt")
    model = compiled()
    model.restore("m-9.pt")
    x = line().uniform_points(4)
    np.testing.assert_array_equal(model.predict(x), saved(torch.tensor(x)).detach())


def test_checkpoints_resume_a_call_of_train():
    def trained(iterations, folder):
        dde.config.set_random_seed(3)
        model = compiled()
        model.train(iterations, checkpoints=dde.Checkpoints(folder, every=4, resume=True))
        return model

    trained(8, "broken")
    resumed, whole = trained(12, "broken"), trained(12, "whole")
    assert resumed.losshistory.steps == [0, 8, 12]
    np.testing.assert_array_equal(resumed.losshistory.loss_train[::2], whole.losshistory.loss_train)
    np.testing.assert_array_equal(weights_of(resumed), weights_of(whole))


def test_the_results_of_training_can_be_pickled():
    history, state = compiled().train(2)
    dde.saveplot(*pickle.loads(pickle.dumps((history, state))))
    np.testing.assert_array_equal(np.loadtxt("test.dat")[:, 2:], state.best_y)


def stored(name):
    """Builds the model as it was set up for the stored file, written after three steps."""
    if name == "decomposed":
        fine, coarse = (dde.geometry.Partition.grid(line(), [n], 0.5) for n in (3, 1))
        return compiled(
            net=dde.nn.Decomposed(dde.nn.FNN([1, 3, 1], "tanh"), fine, [coarse]), lr=1e-4
        )
    if name == "weighted":
        form = {"wiring": "pirate", "factorization": dde.nn.Factorization()}
        net = dde.nn.FNN([1, 3, 3, 1, 1], "tanh", **form)
        return compiled(net=net, balancing=dde.Balancing(), attention=dde.Attention())
    layers = torch.nn.Linear(1, 3), torch.nn.Tanh(), torch.nn.Linear(3, 1)
    net = torch.nn.Sequential(*layers) if name == "module" else dde.nn.FNN([1, 3, 1], "tanh")
    options = {"beta1": 0.99, "beta2": 0.999} if name == "soap" else {}
    return compiled(net=net, optimizer="adam" if name == "module" else name, **options)


@pytest.mark.parametrize(
    "name", ["lbfgs", "gauss-newton", "ssbroyden", "soap", "module", "decomposed", "weighted"]
)
def test_checkpoints_of_version_1_resume_whole(name, capsys):
    dde.optimizers.set_LBFGS_options(maxiter=2)
    model = stored(name)
    model.restore(Path(__file__).parents[1] / f"data/checkpoint-v1-{name}.h5")
    history, _ = model.train(2)
    assert "afresh" not in capsys.readouterr().out
    assert history.steps == [3, 5]
    assert history.loss_train[1].sum() < history.loss_train[0].sum()
