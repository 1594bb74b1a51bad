# Sourced by ./run. Makes the cached environment on first use, enters it, and builds in it.
#
# PINN_CACHE        where environments and caches live (default ~/.cache/pinn)
# PINN_ENVIRONMENT  "conda", "cuda", "debian", "bundle" or "system". In an unpacked bundle the
#                   default is bundle. Elsewhere, with micromamba, mamba or conda, it is cuda if
#                   there is a GPU and conda if not; without them it is debian.

cache=${PINN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinn}
bundle=$root/bundle.tar.xz
is_offline=false
cmake_options=(-G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DPINN_WERROR="${PINN_WERROR:-OFF}")

debian_packages=(g++ cmake ninja-build ccache mpich libmpich-dev libhdf5-dev libeigen3-dev
  libxsimd-dev libboost-dev libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev
  python3-dev python3-venv clang-format clang-tidy)
pypi_packages=("torch>=2.10" numpy h5py matplotlib onnx onnxscript mpi4py scikit-build-core
  pybind11 vtk pytest ruff mypy)

fail() {
  echo "run: $*" >&2
  exit 2
}

fingerprint() { cksum | cut -d' ' -f1; }

# Runs "$2 $1" unless it once ran to its end, so an interrupted install starts over.
make_once() {
  local directory=$1 maker=$2
  [[ -e $directory/.complete ]] && return
  mkdir -p "$cache"
  (
    flock 9
    [[ -e $directory/.complete ]] && exit
    echo "run: making $directory (first use only)"
    rm -rf "$directory"
    "$maker" "$directory"
    touch "$directory/.complete"
  ) 9>"$directory.lock" >&2
}

conda_program() { type -P micromamba || type -P mamba || type -P conda; }

has_gpu() { [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]; }

make_conda() {
  # A cluster's login node has no driver, but builds for the nodes that have.
  has_gpu || export CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA-12.9}
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$(conda_program)" env create --quiet --prefix "$1" --file "$packages"
}

# $1 names the environment, and $2 lists its packages.
enter_conda() {
  local packages=$root/$2
  conda_program >/dev/null || fail "the $1 environment needs micromamba, mamba or conda"
  prefix=$cache/$1-$(fingerprint <"$packages")
  make_once "$prefix" make_conda
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix
  export CC=$prefix/bin/cc CXX=$prefix/bin/c++
  mpirun=$prefix/bin/mpirun
}

enter_cuda() {
  enter_conda cuda environment-cuda.yml
  export CUDACXX=$prefix/bin/nvcc CUDAHOSTCXX=$CXX
  cmake_options+=(-DPINN_CUDA=ON -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache)
}

# Installs nothing: for a container or a cluster's modules.
enter_system() {
  prefix=${1-$cache/system}
  is_offline=true
  mkdir -p "$prefix/bin"
  printf '#!/bin/sh\nexec %q "$@"\n' "$(python3 -c 'import sys; print(sys.executable)')" >"$prefix/bin/python"
  chmod +x "$prefix/bin/python"
  export PATH=$prefix/bin:$PATH
  command -v ccache >/dev/null || cmake_options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=)
  mpirun=mpirun
}

unpack_bundle() {
  mkdir "$1"
  python3 -m tarfile --extract "$bundle" "$1"
}

# The system's compilers and torch, with the libraries that ./run bundle packed.
enter_bundle() {
  [[ -e $bundle ]] || fail "there is no $bundle; ./run bundle makes an archive that has it"
  prefix=$cache/bundle-$(fingerprint <"$bundle")
  make_once "$prefix" unpack_bundle
  enter_system "$prefix"
  local libraries=$prefix/lib/x86_64-linux-gnu
  export PATH=$prefix/mpich/bin:$PATH PYTHONPATH=$prefix/python${PYTHONPATH:+:$PYTHONPATH}
  export CMAKE_PREFIX_PATH=$prefix:$prefix/mpich${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  # The older kind of run path also serves the libraries that HDF5 needs in its turn. MPICH asks
  # for the newer, so this flag must come last.
  cmake_options+=(-DCMAKE_CXX_STANDARD_LIBRARIES="-Wl,--disable-new-dtags,-rpath,$libraries")
  cmake_options+=(-DMPI_HOME="$prefix/mpich" -DHDF5_NO_FIND_PACKAGE_CONFIG_FILE=ON
    -DHDF5_C_COMPILER_EXECUTABLE=OFF -DHDF5_C_INCLUDE_DIR="$prefix/include/hdf5/serial"
    -DHDF5_hdf5_LIBRARY_RELEASE="$libraries/libhdf5_serial.so")
  if has_gpu; then cmake_options+=(-DCMAKE_CUDA_ARCHITECTURES=native); fi
}

make_debian() {
  local package missing=() as_root=()
  command -v apt-get >/dev/null || fail "needs micromamba, mamba, conda or apt-get; found none"
  for package in "${debian_packages[@]}"; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  if ((${#missing[@]})); then
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
  fi
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${pypi_packages[@]}"
  # mpi4py's wheel asks for MPICH by its usual name, which Debian has changed.
  ln -s /usr/lib/x86_64-linux-gnu/libmpich.so.12 "$1/lib/libmpi.so.12"
}

enter_debian() {
  prefix=$cache/debian-$(echo "${debian_packages[@]}" "${pypi_packages[@]}" | fingerprint)
  make_once "$prefix" make_debian
  export PATH=$prefix/bin:$PATH LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  # Debian points the plain names at Open MPI when both are installed.
  cmake_options+=(-DMPI_EXECUTABLE_SUFFIX=.mpich -DMPIEXEC_EXECUTABLE=/usr/bin/mpiexec.mpich)
  mpirun=mpirun.mpich
}

enter_environment() {
  local usual=debian
  if [[ -e $bundle ]]; then
    usual=bundle
  elif conda_program >/dev/null; then
    if has_gpu; then usual=cuda; else usual=conda; fi
  fi
  case ${PINN_ENVIRONMENT:-$usual} in
    conda) enter_conda conda environment.yml ;;
    cuda) enter_cuda ;;
    debian) enter_debian ;;
    bundle) enter_bundle ;;
    system) enter_system ;;
    *) fail "PINN_ENVIRONMENT is '$PINN_ENVIRONMENT'; choose conda, cuda, debian, bundle or system" ;;
  esac
  export PINN_CACHE=$cache CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# Configures the build folder $1, with any further options.
configure_in() {
  local is_new=true
  [[ ! -e $1/build.ninja ]] || is_new=false
  mkdir -p "$1"
  flock "$1" cmake -S "$root" -B "$1" "${cmake_options[@]}" "${@:2}" --log-level=WARNING \
    -DPython_EXECUTABLE="$prefix/bin/python" >&2
  # ccache reuses a precompiled header, and so all that is built on it, only if the sources that
  # CMake writes for it have the same time as before.
  $is_new || return 0
  find "$1" \( -name cmake_pch.hxx -o -name cmake_pch.hxx.cxx \) -exec touch -t 202001010000 {} +
}

# Builds some targets in the folder $1. Two builds in one folder take turns.
build_in() {
  local jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
  flock "$1" cmake --build "$1" --parallel "$jobs" --target "${@:2}" |
    sed -u '/^ninja: no work to do/d; /Re-checking globbed/d' >&2
}

# Packages from PyPI, on top of the environment's, and so of the same PyTorch that pinn links.
make_extras() {
  python -m venv --without-pip "$1"
  python -c 'import site; print(*site.getsitepackages(), sep="\n")' \
    >"$("$1/bin/python" -c 'import site; print(site.getsitepackages()[0])')/environment.pth"
  "$1/bin/python" -m pip install --quiet --requirement "$requirements"
}

# $1 names them, and $2 lists them.
enter_extras() {
  local requirements=$root/$2 extras
  ! $is_offline || return 0
  extras=$cache/$1-$(cat "$requirements" - <<<"$prefix" | fingerprint)
  make_once "$extras" make_extras
  export PATH=$extras/bin:$PATH
}
