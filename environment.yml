# Everything that ./run needs to build, test and lint pinn on a CPU.
name: pinn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch >=2.10 cpu_mkl*
  - libtorch >=2.10 cpu_mkl*
  - mpich
  - hdf5 * nompi*
  - eigen
  - xsimd
  - libboost-headers  # for the direction numbers of Sobol's sequence
  - fmt
  - cli11
  - nlohmann_json
  - pybind11
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - gtest
  - pytest
  - numpy
  - h5py
  - matplotlib-base
  - scikit-build-core
  - mpi4py  # only for the tests of scripts that import it
  - vtk-base  # only for the tests, which read our files with it
  - pip
  - clang-tools=22
  - clang-22  # for the built-in headers that clang-tidy needs
  - ruff
  - mypy
  # conda-forge's onnx would hold PyTorch back at 2.10.
  - pip:
      - onnx
      - onnxscript
