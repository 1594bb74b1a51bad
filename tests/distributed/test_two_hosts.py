"""Jobs over TCP between two network namespaces, each with a host name of its own."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ADDRESSES = ["10.77.0.1", "10.77.0.2"]
# Stands in for ssh: its arguments are options, the host's address, and a command line.
REMOTE_SHELL = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
space=$SPACES${1##*.}
shift
exec ip netns exec "$space" unshare --uts --ipc sh -c "hostname $space; $*"
"""


def ip(command):
    return subprocess.run(["ip", *command.split()], capture_output=True, text=True, timeout=30)


@pytest.fixture
def spaces():
    names = [f"pinn{os.getpid()}h{host}" for host in (1, 2)]
    if not shutil.which("ip") or ip(f"netns add {names[0]}").returncode != 0:
        pytest.skip("making network namespaces needs iproute2 and root")
    try:
        commands = [f"netns add {names[1]}"]
        commands += [f"-n {names[0]} link add wire type veth peer wire netns {names[1]}"]
        for name, address in zip(names, ADDRESSES, strict=True):
            commands += [f"-n {name} address add {address}/24 dev wire"]
            commands += [f"-n {name} link set {link} up" for link in ("lo", "wire")]
        for command in commands:
            assert (done := ip(command)).returncode == 0, done.stderr
        deadline = time.monotonic() + 30  # UCX leaves out a link that is still coming up
        while not all("state UP" in ip(f"-n {name} link show wire").stdout for name in names):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield names
    finally:
        for name in names:
            ip(f"netns delete {name}")


@pytest.fixture
def start(spaces, tmp_path):
    shell = tmp_path / "remote-shell"
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)

    def start(ranks, program, *arguments, **variables):
        command = ["ip", "netns", "exec", spaces[0], "timeout", "240", os.environ["PINN_MPIEXEC"]]
        command += ["-launcher", "ssh", "-launcher-exec", shell, "-iface", "wire"]
        command += ["-hosts", ",".join(ADDRESSES), "-n", str(ranks)]
        command += [Path(os.environ["PINN_BUILD"]) / program, *arguments]
        # UCX would see that the kernel is the same, and take a short cut through memory.
        variables |= {"SPACES": spaces[0][:-1], "UCX_TLS": "tcp,self", "FI_PROVIDER": "tcp"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, **pipes)

    return start


def bytes_sent(space):
    counter = f"netns exec {space} cat /sys/class/net/wire/statistics/tx_bytes"
    return int(ip(counter).stdout)


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_communicator_suite_and_training_pass_over_the_wire(start, spaces, ranks):
    chosen = "--gtest_filter=*Communicators*:Job.HasAsMany*:Job.AgreesWithOne*:Job.Resumes*"
    job = start(ranks, "tests/ranks_tests", chosen, PINN_TEST_REPLICAS=str(ranks))
    output = job.communicate()[0]
    assert job.returncode == 0, output
    # The ranks' lines may be cut by each other's, so none are counted.
    assert "Communicators.SumAnySize" in output
    assert "Job.ResumesBitForBit" in output
    assert bytes_sent(spaces[1]) > 1_000_000


def test_info_names_the_host_of_each_rank(start, spaces):
    output = start(2, "programs/pinn-info").communicate()[0]
    assert f"rank 1 on {spaces[1]} uses cpu:0" in output


def test_a_cut_wire_ends_the_job(start, spaces):
    job = start(2, "examples/helmholtz", "--iterations=9999999", PINN_TIMEOUT="8")
    assert "multi-worker" in job.stdout.readline()
    ip(f"-n {spaces[1]} link set wire down")
    assert "which is lost or stuck" in next(line for line in job.stdout if "waited" in line)
    time.sleep(1)  # the other rank gives up by itself
    ip(f"-n {spaces[1]} link set wire up")
    job.communicate()
    assert job.returncode not in (0, 124)
