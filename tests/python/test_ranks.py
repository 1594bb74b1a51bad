"""Scripts under mpirun."""

import signal

import numpy as np
import pytest

SEEDED = """from problems import *
dde.config.set_default_float("float64")
dde.config.set_random_seed(4)
c = dde.Variable(1.0)
model = compiled(inverse(c, num_domain=31), external_trainable_variables=c)
log = dde.callbacks.VariableValue(c, 10, "c.dat")
model.train(30, callbacks=[log, dde.callbacks.PDEPointResampler(7)])
assert len(open("c.dat").readlines()) == 4
dde.saveplot(*converge(model, 10, external_trainable_variables=c), isplot=False)
x = np.linspace(0, 1, 5)[:, None]
np.testing.assert_allclose(model.predict(x, split=True), model.predict(x), atol=1e-14)
if dde.config.rank == 0:
    model.save("alone")
    np.save(f"{dde.config.world_size}.npy", np.append(model.predict(x), c.item()))
"""

UNSEEDED = """from mpi4py import MPI
from problems import *
own = np.random.default_rng()
shift = np.random.rand()
x = own.random((9, 1))
conditions = [
    dde.PointSetBC(x, own.random((9, 1))),
    dde.DirichletBC(line(), lambda x: own.random(len(x)), on_boundary),
]
torch.manual_seed(MPI.COMM_WORLD.rank)
dde.config.set_random_seed(int(own.integers(1000)))
data = problem(pde=lambda x, u: u - shift, conditions=conditions, anchors=own.random((3, 1)))
model = compiled(data)
data.add_anchors(own.random((2, 1)))
model.train(20)
states = MPI.COMM_WORLD.allgather(np.append(weights_of(model), data.train_x))
assert len(states) == 2 and (states[0] == states[1]).all()
"""


def test_three_ranks_give_the_answer_of_one_and_say_it_once(script):
    logs = [script(SEEDED, ranks) for ranks in (None, 3)]
    np.testing.assert_allclose(np.load("3.npy"), np.load("1.npy"), atol=1e-9)
    assert [log.count("Best model") for log in logs] == [2, 2]
    assert np.loadtxt("loss.dat")[:, 0].tolist() == [0, 30, 30, 40]


@pytest.mark.parametrize("first", ["mpi4py", "pinn"])
def test_rank_0s_seed_and_arrays_win(script, first):
    assert "2 ranks" in script(f"import {first}\n{UNSEEDED}", 2)


def test_an_error_on_one_rank_ends_all_with_its_traceback(start_script):
    job = start_script(
        """from problems import *
def residual_of_mine(x, u):
    assert dde.config.rank == 0 or model.train_state.step < 5, "spoilt"
    return u
model = dde.Model(problem(pde=residual_of_mine), network())
model.compile("adam", 1e-3)
model.train(10)
""",
        2,
    )
    errors = job.communicate(timeout=120)[1]
    assert job.returncode != 0
    assert "in residual_of_mine" in errors
    assert "RuntimeError: rank 1: AssertionError: spoilt" in errors


@pytest.mark.parametrize("event", ["on_train_begin", "on_train_end"])
def test_a_callbacks_error_reaches_all_ranks_even_if_it_is_caught(script, event):
    log = script(
        f"""from problems import *
class Spoiler(dde.callbacks.Callback):
    def {event}(self):
        assert dde.config.rank == 0, "spoilt"
model = compiled()
try:
    model.train(2, callbacks=[Spoiler()], verbose=0)
except Exception as error:
    print("spoilt" in str(error))
model.train(2, verbose=0)
""",
        2,
    )
    assert log.count("True") == 2


def test_ctrl_c_reaches_every_rank(start_script):
    job = start_script(
        """from problems import *
model = compiled()
try:
    model.train(10**9, display_every=200)
except KeyboardInterrupt:
    print("kept", model.train(1, verbose=0)[1].step > 200)
""",
        2,
    )
    while not job.stdout.readline().startswith("200"):
        assert job.poll() is None
    job.send_signal(signal.SIGINT)
    assert job.communicate(timeout=60)[0].count("True") == 2
