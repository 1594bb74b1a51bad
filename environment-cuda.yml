# Everything that ./run needs to build and test pinn for NVIDIA GPUs.
name: pinn-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.12
  - pytorch >=2.10,<2.16 cuda*
  - libtorch >=2.10,<2.16 cuda*
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cuobjdump
  - libcublas-dev
  - nccl
  - mpich
  - hdf5 * nompi*
  - eigen
  - xsimd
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
  - pip
