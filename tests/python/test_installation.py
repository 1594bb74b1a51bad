import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pinn

ROOT = Path(__file__).parents[2]


def test_the_python_example_solves_helmholtz(script):
    seeded = "import pinn; pinn.config.set_random_seed(0)\n"
    log = script(seeded + (ROOT / "examples/helmholtz.py").read_text(), 2)
    assert float(re.search(r"test metric: \[(.*)\]", log)[1]) < 0.02


def test_another_torch_gets_a_clear_message(tmp_path):
    shutil.copytree(Path(pinn.__file__).parent, tmp_path / "pinn")
    (tmp_path / "pinn/torch-version.txt").write_text("2.9\n")
    done = subprocess.run([sys.executable, "-c", "import pinn"], capture_output=True, text=True)
    assert "ImportError: pinn was built with torch 2.9, but this is torch 2." in done.stderr


def test_a_separate_cmake_project_finds_the_installed_library(tmp_path):
    def cmake(*arguments):
        subprocess.run(["cmake", *arguments], check=True, timeout=600)

    cmake("--install", os.environ["PINN_BUILD"], "--prefix", "prefix")
    shutil.copytree(ROOT / "examples/project", "project")
    cmake("-S", "project", "-B", "build", "-G", "Ninja", f"-Dpinn_ROOT={tmp_path / 'prefix'}")
    cmake("--build", "build")
    log = subprocess.run(["build/solver"], check=True, capture_output=True, text=True).stdout
    assert float(log.split()[-1]) < 0.02
