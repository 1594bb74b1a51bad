"""Runs clang-format, clang-tidy, ruff and mypy. ./run lint calls it."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["PINN_BUILD"])
CACHE = Path(os.environ["PINN_CACHE"])
CPP_FOLDERS = "benchmarks distributed examples geometry pinn programs python support tests"


class Command(NamedTuple):
    #: Without the source, the output and the precompiled header.
    words: tuple[str, ...]
    header: str | None


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_commands(build: Path = BUILD) -> dict[str, Command]:
    """The last of each file that is compiled, which may include all the sources of a folder."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words, kept, taken = iter(shlex.split(entry["command"])), [], {}
        for word in words:
            if word in ("-o", "-c", "-include"):
                taken[word] = next(words)
            elif word != "-Winvalid-pch":
                kept.append(word)
        if entry["file"].endswith((".cpp", "_cxx.cxx")):
            commands[entry["file"]] = Command(tuple(kept), taken.get("-include"))
    return commands


def fingerprint(source: str, command: tuple[str, ...]) -> str:
    """Of everything that clang-tidy's verdict depends on, wherever the checkout is."""
    rule = output_of(*command, "-MM", source).replace("\\\n", " ")
    digest = hashlib.sha256(shlex.join([source, *command]).replace(str(ROOT), "").encode())
    digest.update(output_of("clang-tidy", "--version").split("Host CPU")[0].encode())
    for path in [ROOT / ".clang-tidy", *map(Path, shlex.split(rule)[1:])]:
        digest.update(path.read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


@functools.cache
def system_includes(compiler: str) -> list[str]:
    """The compiler's search path, without its built-in headers, of which clang has its own."""
    probe = [compiler, "-xc++", "-E", "-v", os.devnull]
    report = subprocess.run(probe, capture_output=True, text=True, check=True).stderr
    listing = report.split("<...> search starts here:")[1].split("End of")[0].strip()
    built_in = Path(output_of(compiler, "-print-file-name=include").strip()).resolve()
    folders = [Path(line.strip()).resolve() for line in listing.splitlines()]
    return [
        f"-isystem{folder}" if "c++" in folder.parts else f"-idirafter{folder}"
        for folder in folders
        if folder != built_in
    ]


class Tidier:
    """Precompiles into `folder` what the build does, which halves clang-tidy's time."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()

    def passes(self, source: str, command: Command) -> bool:
        verdict = CACHE / "tidy" / fingerprint(source, command.words)
        if verdict.exists():
            return True
        flags = [*command.words[1:], *system_includes(command.words[0])]
        if command.header:
            flags += ["-include-pch", self._precompiled(command.header, flags)]
        tidy = ["clang-tidy", "--quiet", source, "--", *flags]
        result = subprocess.run(tidy, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        verdict.parent.mkdir(parents=True, exist_ok=True)
        verdict.touch()
        return True

    def _precompiled(self, header: str, flags: list[str]) -> str:
        path = self._folder / hashlib.sha256(shlex.join([header, *flags]).encode()).hexdigest()
        with self._lock:
            if not path.exists():
                options = "-xc++-header", "-w", "-fpch-instantiate-templates"
                output_of("clang++-22", *options, header, *flags, "-o", path)
        return str(path)


def all_tidy(also: Path | None) -> bool:
    others = compile_commands(also) if also else {}
    commands = {source: one for source, one in others.items() if source.endswith(".cpp")}
    commands |= compile_commands()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(Tidier(Path(folder)).passes, commands, commands.values())))


def names_are_unique(sources: list[Path]) -> bool:
    """The folders share a namespace, where the linker would mix up two types of one name."""
    headers = [
        path for path in sources if path.suffix == ".hpp" and ROOT / "tests" not in path.parents
    ]
    pattern = re.compile(r"^(?:class|struct) (\w+)[^;\n]*\{", re.MULTILINE)
    counts = Counter(name for path in headers for name in pattern.findall(path.read_text()))
    twins = [name for name, count in counts.items() if count > 1]
    if twins:
        print("defined in two headers:", *twins)
    return not twins


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat, and skip clang-tidy")
    parser.add_argument("--also", type=Path, help="a build folder with more sources, as for CUDA")
    options = parser.parse_args()
    fix = options.fix
    cpp = [
        path
        for folder in CPP_FOLDERS.split()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".hpp", ".cu")
    ]
    results = {
        "clang-format": passes("clang-format", *(["-i"] if fix else ["-n", "-Werror"]), *cpp),
        "type names": names_are_unique(cpp),
        "ruff format": passes("ruff", "format", "--quiet", *([] if fix else ["--diff"])),
        "ruff check": passes("ruff", "check", "--quiet", *(["--fix"] if fix else [])),
        "mypy": passes("mypy", "--cache-dir", CACHE / "mypy"),
    }
    if not fix:
        results["clang-tidy"] = all_tidy(options.also)
    for linter, passed in results.items():
        print(f"{linter}: {'passed' if passed else 'FAILED'}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
