#!/usr/bin/env bash
# ./run bundle. Packs the last commit with the libraries that a node without a network lacks. They
# come from this machine's Debian and from PyPI, so the node's Linux must be no older than this one.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
archive=$root/build/pinn-bundle.tar.gz
command -v apt-get >/dev/null || { echo "run: bundle needs Debian's apt-get" >&2 && exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Package lists of its own let apt work without root.
mkdir -p lists/partial
apt=(--option "Dir::State::Lists=$scratch/lists" --option APT::Sandbox::User="$(id -un)" -qq)
apt-get "${apt[@]}" update

# The shared libraries that some packages link, but for those of every Linux.
linked_by() {
  apt-cache "${apt[@]}" depends --recurse --important "$@" | grep -E '^(lib|zlib)' |
    grep -Ev '^lib(c6|gcc|stdc\+\+)' | sort -u
}

hdf5=$(apt-cache "${apt[@]}" depends libhdf5-dev | grep -Eom1 'libhdf5-[0-9][-0-9a-z]*')
mapfile -t shared < <(linked_by "$hdf5" libfmt-dev)
apt-get "${apt[@]}" download "${shared[@]}" libhdf5-dev libeigen3-dev libxsimd-dev libcli11-dev \
  nlohmann-json3-dev libgtest-dev
mkdir boost
boost=$(apt-cache "${apt[@]}" depends libboost-dev | grep -Eom1 'libboost[.0-9]+-dev')
(cd boost && apt-get "${apt[@]}" download "$boost")
dpkg --fsys-tarfile boost/*.deb |
  tar --extract ./usr/include/boost/{config,config.hpp,random/detail/sobol_table.hpp} \
    "./usr/share/doc/$boost/copyright"
for package in *.deb; do dpkg --extract "$package" .; done
if [[ -d lib ]]; then cp -a lib usr; fi
rm -rf usr/bin usr/src usr/share/locale usr/share/man usr/lib/*/libhdf5*.a
find usr/share/doc ! -type d ! -name copyright -delete
find usr -xtype l -delete

export PIP_ROOT_USER_ACTION=ignore
pip=(python3 -m pip install --quiet --ignore-installed --no-deps --no-compile)
"${pip[@]}" --prefix usr/mpich mpich
"${pip[@]}" --target usr/python pybind11 pyaml scikit-optimize \
  "$(grep deepxde "$root/benchmarks/requirements.txt")"

tar --create --xz --directory usr --file bundle.tar.xz .
mkdir -p "$root/build"
git -C "$root" archive --prefix pinn/ --add-file "$scratch/bundle.tar.xz" --output "$archive" HEAD
du -h "$archive"
