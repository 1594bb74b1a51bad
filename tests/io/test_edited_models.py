"""Model files that h5py has written or changed."""

import h5py
import numpy as np
import pytest

POINT = np.array([0.25, 0.5])
WEIGHT = np.array([[1.0, 2.0]])


@pytest.fixture
def model(tmp_path):
    """A model file that is written from the description in docs/files.md alone."""
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file.attrs.update(format="pinn model", format_version=1, layers=[2, 1])
        file.attrs.update(activation="tanh", initializer="Glorot uniform")
        file["linears.0.weight"] = WEIGHT
        file["linears.0.bias"] = [3.0]
        file["probe_points"] = file["probe_input"] = [POINT]
        file["probe_output"] = [[np.sin(1 + POINT.sum())]]
        yield file


@pytest.fixture
def load(run, model):
    def load():
        model.close()
        return run("tests/load_model", "model.h5")

    return load


@pytest.mark.parametrize(
    "storage", [{}, {"compression": "gzip", "shuffle": True}, {"dtype": ">f8"}, {"dtype": "f4"}]
)
def test_any_plain_storage_loads(model, load, storage):
    del model["linears.0.weight"]
    model.create_dataset("linears.0.weight", data=WEIGHT, **storage)
    assert float(load().stdout) == 4.25


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("format_version", 2, "upgrade pinn"),
        ("layers", [2, 5], "does not fit its layers"),
        ("layers", [2, 2**40], "more than 2^30 weights"),
        ("layers", "many", '"layers"'),
        ("activation", "softsign", 'unknown activation "softsign"'),
    ],
)
def test_a_bad_attribute_is_named(model, load, name, value, cause):
    model.attrs[name] = value
    assert cause in load().stderr


def test_a_factor_written_by_hand_multiplies_the_output(model, load):
    model.attrs["factors"] = 1
    model["factors.0"] = [[0, 1, 0, 0], [1, 0, 0, 3.5], [2, 0, 1, 0]]  # x[1] + 3.5
    assert float(load().stdout) == 17


@pytest.mark.parametrize(
    ("attributes", "arrays", "cause"),
    [
        ({"factors": 1}, {"factors.0": [[2, 5, 9, 0]]}, "factor that is not valid"),
        ({"factors": 1}, {"factors.0": [[0, 2, 0, 0]]}, "factor that is not valid"),
        ({"factors": 1}, {"factors.0": [[99, 0, 0, 0]]}, "unknown operation"),
        ({"factors": 2**40}, {"factors.0": [[1, 0, 0, 1]]}, '"factors.1"'),
        ({"periodic_inputs": 1}, {"periodic": [[0, 1]]}, "without its 3 columns"),
        ({"fourier_features": 1}, {"fourier": [1, np.nan]}, "finite numbers"),
        ({"variable_names": "a\nb\n"}, {"variables": [1]}, "do not fit their names"),
        ({"space_dim": 3}, {}, '"space_dim"'),
    ],
)
def test_a_bad_optional_part_is_named(model, load, attributes, arrays, cause):
    model.attrs.update(attributes)
    model.update(arrays)
    assert cause in load().stderr


def test_a_missing_or_unwritten_array_is_named(model, load):
    del model["linears.0.bias"]
    model.create_dataset("linears.0.bias", shape=(2**29,), dtype="f8", chunks=(1024,))
    assert 'no readable "linears.0.bias"' in load().stderr


@pytest.mark.parametrize("way", ["link", "external storage"])
def test_no_other_file_is_read(model, load, tmp_path, way):
    del model["linears.0.bias"]
    if way == "link":
        with h5py.File(tmp_path / "other.h5", "w") as other:
            other["bias"] = [3.0]
        model["linears.0.bias"] = h5py.ExternalLink("other.h5", "bias")
    else:
        np.array([3.0]).tofile(tmp_path / "raw")
        model.create_dataset("linears.0.bias", (1,), "f8", external=[(tmp_path / "raw", 0, 8)])
    done = load()
    assert done.returncode == 1
    assert "linears.0.bias" in done.stderr
