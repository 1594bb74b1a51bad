"""python -m pinn plot DIR"""

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pinn")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    plot = commands.add_parser("plot", help="draw the pictures of a run, as PNG files")
    plot.add_argument("folder", type=Path, help="with the files of write_results or saveplot")
    plot.add_argument("--output", type=Path, help="a folder for the pictures; by default the same")
    plot.add_argument("--cut", type=int, metavar="AXIS", help="the axis to cut across, from 0")
    options = parser.parse_args()

    import matplotlib

    matplotlib.use("Agg")
    from . import plots

    try:
        paths = plots.save_all(options.folder, options.output or options.folder, cut=options.cut)
    except (OSError, ValueError) as error:
        sys.exit(f"pinn plot: {error}")
    print("pictures:", *paths, sep="\n  ")


if __name__ == "__main__":
    main()
