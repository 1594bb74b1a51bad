pinn_room(pinn_distributed pinn/distributed
  runtime.cpp detail/agreement.cpp detail/cores.cpp detail/failure.cpp detail/mpi.cpp detail/single.cpp)
target_link_libraries(pinn_distributed PUBLIC LibTorch::LibTorch PRIVATE MPI::MPI_C)
target_compile_definitions(pinn_distributed PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
