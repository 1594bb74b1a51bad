# Everything that ./run needs to build and test pinn for NVIDIA GPUs.
name: pinn-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.12
  - pytorch >=2.10 cuda*
  - libtorch >=2.10 cuda*
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cuobjdump
  - libcublas-dev
  - nccl
  - mpich
  - hdf5 * nompi*
  - eigen
  - xsimd
  - libboost-headers  # for the direction numbers of Sobol's sequence
  - fmt
  - cli11
  - nlohmann_json
  - pybind11
  # The oldest that we name, so that CI, which builds with these, keeps the library within them.
  - gcc=12.2
  - gxx=12.2
  - cmake=3.25.1
  - ninja
  - ccache
  - gtest
  - pytest
  - numpy
  - h5py
  - matplotlib-base
  - pip
