"""The folders of pinn/ include only those below them in docs/architecture.md."""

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
