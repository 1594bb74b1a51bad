"""The dependencies of the sources are those of docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_dependencies_point_down_the_table():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    depths = {name: i for i, row in enumerate(rows) for name in re.findall(r"`pinn/(\w+)/`", row)}
    assert set(depths) == {path.name for path in (ROOT / "pinn").iterdir() if path.is_dir()}
    upwards = [
        f"{source.relative_to(ROOT)} includes {other}/"
        for name, depth in depths.items()
        for source in (ROOT / "pinn" / name).rglob("*.[ch]pp")
        for other in re.findall(r"#include <pinn/(\w+)/", source.read_text())
        if other != name and depths.get(other, len(rows)) <= depth
    ]
    assert not upwards


def test_only_the_fields_know_their_kinds():
    kinds = r"OneNetwork|CodeField|PartitionOfUnity|[.>](code|decomposition|patchwork)\(\)"
    sources = [*(ROOT / "pinn").rglob("*.[ch]pp"), *(ROOT / "python/bindings").iterdir()]
    outside = [path for path in sources if ROOT / "pinn/nn" not in path.parents]
    assert [path for path in outside if re.search(kinds, path.read_text())] == []


def test_pythons_imports_have_no_cycle():
    package = ROOT / "python/pinn"
    imports = {path: set() for path in package.rglob("*.py")}
    for path, others in imports.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if not isinstance(node, ast.ImportFrom) or not node.level:
                continue
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for target in (base, *(base / alias.name for alias in node.names)):
                others |= {target.with_suffix(".py"), target / "__init__.py"} & imports.keys()
        others -= {folder / "__init__.py" for folder in path.parents}
    imports[package / "callbacks.py"].remove(
        package / "model.py"
    )  # only for `Callback.model`'s type
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
