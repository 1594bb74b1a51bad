# Sources that do not see LibTorch, and so need not wait for its precompiled header.
set(plain_sources
  derivatives/detail/fractional_rules.cpp
  derivatives/detail/kernels/dispatch.cpp
  derivatives/detail/kernels/layout.cpp
  derivatives/detail/symbolic/calculus.cpp
  derivatives/detail/symbolic/copies.cpp
  derivatives/detail/symbolic/graph.cpp
  derivatives/detail/symbolic/planner.cpp
  derivatives/detail/tracing/array.cpp
  derivatives/detail/tracing/elementwise.cpp
  io/detail/atomic_file.cpp
  io/detail/checkpoint_folder.cpp
  io/detail/csv.cpp
  io/detail/decimal_marks.cpp
  io/detail/header.cpp
  io/detail/tecplot.cpp
  io/detail/text.cpp
  nn/detail/architecture.cpp
  nn/detail/initializer.cpp
  optim/detail/line_search.cpp
  optim/optimizer.cpp
  problem/detail/jumps.cpp
  problem/detail/linearity.cpp
  problem/detail/materials.cpp
  problem/detail/periodicity.cpp
  problem/detail/point_set.cpp
  results/detail/masked_grid.cpp
  training/callbacks.cpp
  training/detail/progress.cpp
  training/detail/progress_bar.cpp
  training/profile.cpp
  training/report.cpp)

pinn_add_component(pinn pinn ${plain_sources}
  derivatives/detail/autograd.cpp
  derivatives/detail/differentiator.cpp
  derivatives/detail/energy_linearizer.cpp
  derivatives/detail/engines.cpp
  derivatives/detail/evaluator.cpp
  derivatives/detail/examine.cpp
  derivatives/detail/factors.cpp
  derivatives/detail/jacobian.cpp
  derivatives/detail/jet_sweeps.cpp
  derivatives/detail/joint_choice.cpp
  derivatives/detail/joint_taylor.cpp
  derivatives/detail/layerwise/batched.cpp
  derivatives/detail/layerwise/layerwise.cpp
  derivatives/detail/layerwise/passes.cpp
  derivatives/detail/layerwise/row_sums.cpp
  derivatives/detail/layerwise/tables.cpp
  derivatives/detail/linearizer.cpp
  derivatives/detail/local_field.cpp
  derivatives/detail/mapped.cpp
  derivatives/detail/nonlocal_evaluator.cpp
  derivatives/detail/patches/patch_plans.cpp
  derivatives/detail/patches/patches.cpp
  derivatives/detail/planning.cpp
  derivatives/detail/solution.cpp
  derivatives/detail/sweeper.cpp
  derivatives/detail/taped.cpp
  derivatives/detail/taylor.cpp
  derivatives/detail/tiled/tiled.cpp
  derivatives/detail/tracing/recorder.cpp
  derivatives/detail/tracing/rules.cpp
  derivatives/detail/tracing/shadows.cpp
  derivatives/detail/unfolded.cpp
  derivatives/fractional.cpp
  derivatives/integrals.cpp
  derivatives/operators.cpp
  detail/scope.cpp
  detail/state.cpp
  detail/tensors.cpp
  detail/transfer_guard.cpp
  io/detail/checkpoint_file.cpp
  io/detail/description.cpp
  io/detail/hdf5_reader.cpp
  io/detail/hdf5_writer.cpp
  io/detail/model_file.cpp
  io/detail/points_file.cpp
  io/files.cpp
  nn/by_region.cpp
  nn/decomposed.cpp
  nn/deeponet.cpp
  nn/detail/chosen_network.cpp
  nn/detail/corner_features.cpp
  nn/detail/embedding.cpp
  nn/detail/forward.cpp
  nn/detail/frames.cpp
  nn/detail/neural_field.cpp
  nn/detail/one_network.cpp
  nn/detail/partition_of_unity.cpp
  nn/detail/region_field.cpp
  nn/fnn.cpp
  nn/multiscale.cpp
  nn/normalization.cpp
  optim/detail/adam_state.cpp
  optim/detail/block_cholesky.cpp
  optim/detail/broyden_state.cpp
  optim/detail/gauss_newton_state.cpp
  optim/detail/lbfgs_state.cpp
  optim/detail/method.cpp
  optim/detail/normal_equations.cpp
  optim/detail/preconditioner.cpp
  optim/detail/quasi_newton.cpp
  optim/detail/schedule.cpp
  optim/detail/soap_state.cpp
  optim/detail/sparse_equations.cpp
  optim/detail/symmetric.cpp
  prediction/detail/deviation.cpp
  prediction/detail/fused.cpp
  prediction/inference.cpp
  prediction/network.cpp
  problem/collocation.cpp
  problem/conditions.cpp
  problem/detail/condition_parts.cpp
  problem/detail/design_integrals.cpp
  problem/detail/formulation.cpp
  problem/detail/fractional_powers.cpp
  problem/detail/interfaces.cpp
  problem/detail/natural_conditions.cpp
  problem/detail/sampler.cpp
  problem/energy.cpp
  problem/function_spaces.cpp
  problem/integral.cpp
  problem/pde.cpp
  problem/pde_operator.cpp
  problem/point_sets.cpp
  problem/weak_form.cpp
  results/detail/vtk_cells.cpp
  results/results.cpp
  results/vtk.cpp
  training/detail/basis/basis.cpp
  training/detail/basis/basis_equations.cpp
  training/detail/basis/basis_points.cpp
  training/detail/basis/basis_solver.cpp
  training/detail/basis/budget.cpp
  training/detail/basis/eigen_solver.cpp
  training/detail/basis/fitter.cpp
  training/detail/basis/isolation.cpp
  training/detail/basis/least_squares.cpp
  training/detail/basis/pencil.cpp
  training/detail/best_weights.cpp
  training/detail/checkpoints.cpp
  training/detail/choices.cpp
  training/detail/exchange.cpp
  training/detail/first_layer.cpp
  training/detail/history_arrays.cpp
  training/detail/loss.cpp
  training/detail/metrics.cpp
  training/detail/operator_terms.cpp
  training/detail/ownership.cpp
  training/detail/profiler.cpp
  training/detail/recordings.cpp
  training/detail/refine.cpp
  training/detail/replica.cpp
  training/detail/run.cpp
  training/detail/run_notes.cpp
  training/detail/settings.cpp
  training/detail/solve/deadline.cpp
  training/detail/solve/diagnosis.cpp
  training/detail/solve/energy_tuner.cpp
  training/detail/solve/error_bars.cpp
  training/detail/solve/estimate.cpp
  training/detail/solve/growth.cpp
  training/detail/solve/jump_weights.cpp
  training/detail/solve/linear_branch.cpp
  training/detail/solve/linearisation.cpp
  training/detail/solve/marcher.cpp
  training/detail/solve/material_weights.cpp
  training/detail/solve/network_frame.cpp
  training/detail/solve/operator_solver.cpp
  training/detail/solve/probe.cpp
  training/detail/solve/pseudo_time.cpp
  training/detail/solve/readings.cpp
  training/detail/solve/recipe.cpp
  training/detail/solve/references.cpp
  training/detail/solve/replacing.cpp
  training/detail/solve/residual_tuner.cpp
  training/detail/solve/restart.cpp
  training/detail/solve/restating.cpp
  training/detail/solve/resume.cpp
  training/detail/solve/sample.cpp
  training/detail/solve/scale_warning.cpp
  training/detail/solve/scales.cpp
  training/detail/solve/solver.cpp
  training/detail/solve/start.cpp
  training/detail/solve/subdomains.cpp
  training/detail/solve/tuner.cpp
  training/detail/solve/tuners.cpp
  training/detail/solve/windows.cpp
  training/detail/solve/worst_design.cpp
  training/detail/term.cpp
  training/detail/term_points.cpp
  training/detail/time_window.cpp
  training/detail/total_loss.cpp
  training/detail/trainer.cpp
  training/detail/warnings.cpp
  training/detail/weighting.cpp
  training/detail/worker.cpp
  training/march.cpp
  training/model.cpp
  training/solve.cpp
  variable.cpp)
add_library(pinn::pinn ALIAS pinn)
target_link_libraries(pinn
  PUBLIC pinn_geometry pinn_distributed
  PRIVATE HDF5::HDF5 $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenMP::OpenMP_CXX)
# LibTorch's RecordFunction has another layout without NDEBUG, and the library is built with it.
target_compile_definitions(pinn PRIVATE NDEBUG)
target_precompile_headers(pinn PRIVATE <ATen/core/ivalue.h> <Eigen/Core> <fmt/ranges.h>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(derivatives/detail/kernels)

if(PINN_WITH_CUDA)
  add_library(pinn_gpu_kernels OBJECT detail/kernels.cu)
  target_include_directories(pinn_gpu_kernels PRIVATE "${PROJECT_BINARY_DIR}/include/pinn")
  target_link_libraries(pinn_gpu_kernels PRIVATE pinn_support)
  # The kernels use std::span and std::array.
  target_compile_options(pinn_gpu_kernels PRIVATE --expt-relaxed-constexpr)
  # A register that spills to local memory is a warning, and so an error with PINN_WERROR.
  target_compile_options(pinn_gpu_kernels PRIVATE -Xptxas=--warn-on-spills
    $<$<BOOL:${PINN_WERROR}>:-Xptxas=--warning-as-error>)
  target_sources(pinn PRIVATE $<TARGET_OBJECTS:pinn_gpu_kernels>)
  target_compile_definitions(pinn PRIVATE PINN_WITH_CUDA)
  target_link_libraries(pinn PRIVATE CUDA::cudart)
endif()
