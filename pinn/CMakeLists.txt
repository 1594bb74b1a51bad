# Sources that do not see LibTorch, and so need not wait for its precompiled header.
set(plain_sources
  derivatives/detail/kernels/dispatch.cpp
  derivatives/detail/kernels/layout.cpp
  derivatives/detail/symbolic/calculus.cpp
  derivatives/detail/symbolic/graph.cpp
  derivatives/detail/symbolic/planner.cpp
  derivatives/detail/tracing/array.cpp
  derivatives/detail/tracing/elementwise.cpp
  io/detail/atomic_file.cpp
  nn/detail/architecture.cpp
  nn/detail/initializer.cpp
  training/callbacks.cpp
  training/detail/progress.cpp)

pinn_room(pinn pinn ${plain_sources}
  derivatives/detail/autograd.cpp
  derivatives/detail/differentiator.cpp
  derivatives/detail/evaluator.cpp
  derivatives/detail/examine.cpp
  derivatives/detail/taylor.cpp
  derivatives/detail/tracing/recorder.cpp
  derivatives/detail/tracing/rules.cpp
  derivatives/detail/tracing/shadows.cpp
  derivatives/operators.cpp
  detail/tensors.cpp
  io/detail/hdf5_reader.cpp
  io/detail/hdf5_writer.cpp
  io/detail/model_file.cpp
  io/files.cpp
  nn/detail/forward.cpp
  nn/fnn.cpp
  nn/network.cpp
  optim/detail/adam_state.cpp
  problem/conditions.cpp
  problem/detail/sampler.cpp
  problem/pde.cpp
  training/detail/exchange.cpp
  training/detail/loss.cpp
  training/detail/metrics.cpp
  training/detail/term.cpp
  training/detail/trainer.cpp
  training/model.cpp)
add_library(pinn::pinn ALIAS pinn)
target_link_libraries(pinn
  PUBLIC pinn_geometry pinn_distributed
  PRIVATE HDF5::HDF5 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
target_precompile_headers(pinn PRIVATE <ATen/core/ivalue.h> <Eigen/Core> <fmt/ranges.h>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(derivatives/detail/kernels)
