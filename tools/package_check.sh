#!/usr/bin/env bash
# ./run package-check. Installs the last commit as docs/python.md says, with Debian's compiler and
# PyPI's newest torch: from a git URL, and from a wheel. Each goes into an empty virtual
# environment outside the checkout, and solves on two ranks there.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH CC CXX CMAKE_PREFIX_PATH PINN_LIBRARIES

as_root=()
((EUID == 0)) || as_root=(sudo)
read -ra packages < <(sed -n 's/^apt install //p' "$root/docs/python.md")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${packages[@]}"

enter_new() {
  /usr/bin/python3 -m venv "$1"
  source "$1/bin/activate"
}

solve() {
  timeout 600 mpirun -n 2 python "$root/examples/drum.py" | tee log | grep -E 'ranks|converged|Hz'
  grep -q '2 ranks' log
  grep -q '^converged' log
  awk '/^frequency/ { is_right = ($2 / 228.404764 - 1) ^ 2 < 1e-12 } END { exit !is_right }' log
  python -m pinn plot results/drum >/dev/null
  echo "$1: solved with torch $(python -c 'import torch; print(torch.__version__)')"
}

# The two environments share one download of torch.
export PIP_CACHE_DIR=$scratch/cache
unset PIP_NO_CACHE_DIR
url=git+file://$root@$(git -C "$root" rev-parse HEAD)

enter_new from-git
pip install --quiet torch
before=$(pip show torch | grep ^Version)
pip install --quiet "$url"
[[ $(pip show torch | grep ^Version) == "$before" ]]
solve from-git
pip wheel --quiet --no-deps --wheel-dir wheels "$url"

enter_new from-wheel
pip install --quiet --only-binary :all: wheels/pinn-*.whl
solve from-wheel
# Nothing that apt has installed for the build may be needed.
python -c 'import pinn; print(open("/proc/self/maps").read())' | grep -E 'lib(hdf5|mpi|fmt)' >libraries
if grep -v "$scratch/from-wheel/" libraries; then
  echo "from-wheel: those libraries are not of a wheel" >&2
  exit 1
fi
