#!/usr/bin/env bash
# ./run package-check. Installs the last commit as users would, each time into a new virtual
# environment outside the checkout, and solves Helmholtz there. It builds the library twice.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

# $1 names the environment, which has torch and no pinn, and $2 is what pip installs.
solve_with() {
  python -m venv --system-site-packages "$1"
  "$1/bin/pip" install --quiet "$2"
  "$PINN_MPIEXEC" -n 2 "$1/bin/python" "$root/examples/helmholtz.py" | tee log | grep 'test metric'
  grep -Eq 'test metric: \[[0-9.]+e-0[3-9]\]' log
  "$1/bin/python" -m pinn plot results/helmholtz >/dev/null
  echo "$1: solved"
}

git clone --quiet "$root" source
python -m pip wheel --quiet --no-deps --wheel-dir wheels ./source
solve_with from-wheel wheels/pinn-*.whl
solve_with from-git "git+file://$root"
