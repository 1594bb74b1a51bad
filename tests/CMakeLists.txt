find_package(GTest REQUIRED)
include(GoogleTest)

set(PINN_TEST_TIMEOUT 900 CACHE STRING "Seconds that a test program may take")

include_directories(.)
# The tests' own code need not be fast, and compiles in half the time unoptimised.
add_compile_options(-O0)
# So that the programs can share the precompiled header of a library.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_executable(geometry_tests
  geometry/corners_test.cpp
  geometry/csg_test.cpp
  geometry/cubature_test.cpp
  geometry/distance_factor_test.cpp
  geometry/families_test.cpp
  geometry/hypercube_test.cpp
  geometry/partition_test.cpp
  geometry/parts_test.cpp
  geometry/properties_test.cpp
  geometry/sampling_test.cpp
  geometry/shapes_test.cpp)
pinn_compile_by_folder(geometry_tests)
target_link_libraries(geometry_tests PRIVATE pinn_geometry GTest::gtest_main)
gtest_discover_tests(geometry_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_subdirectory(meshes)

add_library(test_support OBJECT distributed/communicator_suite.cpp)
target_link_libraries(test_support PUBLIC pinn::pinn GTest::gtest_main)
target_compile_definitions(test_support PUBLIC PINN_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_precompile_headers(test_support PRIVATE <ATen/TensorOperators.h> <Eigen/Core> <gtest/gtest.h>)

# pinn_test_program(NAME SOURCES...)
function(pinn_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  target_precompile_headers(${name} REUSE_FROM test_support)
  pinn_compile_by_folder(${name})
endfunction()

pinn_test_program(pinn_tests
  derivatives/joint_test.cpp
  derivatives/operators_test.cpp
  derivatives/recording_test.cpp
  derivatives/taylor_test.cpp
  distributed/in_process_test.cpp
  distributed/placement_test.cpp
  io/model_file_test.cpp
  io/points_file_test.cpp
  manual/listings_test.cpp
  nn/features_test.cpp
  nn/normalization_test.cpp
  prediction/network_test.cpp
  problem/conditions_test.cpp
  problem/forms_test.cpp
  problem/inverse_test.cpp
  training/bad_input_test.cpp
  training/batches_test.cpp
  training/checkpoints_test.cpp
  training/estimate_test.cpp
  training/march_test.cpp
  training/optimizers_test.cpp
  training/refinement_test.cpp
  training/restating_test.cpp
  training/row_space_test.cpp
  training/solve_test.cpp
  training/training_test.cpp)
include(manual/Listings.cmake)
target_include_directories(pinn_tests SYSTEM PRIVATE "${listings}")
# Starting the program costs more than most tests do, so it runs whole.
add_test(NAME pinn_tests COMMAND pinn_tests --gtest_brief=1)
set_tests_properties(pinn_tests PROPERTIES TIMEOUT ${PINN_TEST_TIMEOUT})

pinn_test_program(ranks_tests
  distributed/basis_test.cpp distributed/error_bars_test.cpp distributed/inference_test.cpp
  distributed/multiscale_test.cpp distributed/nonlocal_test.cpp distributed/ranks_test.cpp
  distributed/subdomains_test.cpp
  extending/extensions_test.cpp)

# pinn_job(NAME RANKS REPLICAS VARIABLES...) runs ranks_tests as one kind of job.
function(pinn_job name ranks replicas)
  add_test(NAME Job.${name}
    COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:ranks_tests>
            --gtest_brief=1)
  set_tests_properties(Job.${name} PROPERTIES
    TIMEOUT ${PINN_TEST_TIMEOUT}
    ENVIRONMENT "PINN_TEST_REPLICAS=${replicas};${ARGN}")
endfunction()

foreach(ranks IN ITEMS 1 2 3 4 7)
  pinn_job(Ranks${ranks} ${ranks} ${ranks})
endforeach()
pinn_job(Mirrored3 1 3 PINN_DEVICES=3)
pinn_job(Ranks2AsOnGpus 2 2 PINN_TEST_QUEUES=1)
pinn_job(Mirrored2AsOnGpus 1 2 PINN_DEVICES=2 PINN_TEST_QUEUES=1)

if(PINN_BUILD_EXAMPLES)
  target_sources(pinn_tests PRIVATE examples/references_test.cpp)
  target_link_libraries(pinn_tests PRIVATE references)
endif()

add_subdirectory(simulated)

if(PINN_BUILD_EXAMPLES AND PINN_BUILD_PYTHON)
  foreach(program IN ITEMS deserter load_model)
    add_executable(${program} programs/${program}.cpp)
    target_link_libraries(${program} PRIVATE pinn::pinn)
  endforeach()

  add_custom_target(gpu_checks DEPENDS pinn-info pinn_tests ranks_tests benchmarks burgers)

  file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" test_*.py)
  foreach(file IN LISTS python_tests)
    add_test(NAME ${file} COMMAND "${Python_EXECUTABLE}" -m pytest -q -p no:cacheprovider ${file}
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${file} PROPERTIES TIMEOUT ${PINN_TEST_TIMEOUT} ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PINN_BUILD=${PROJECT_BINARY_DIR};PINN_MPIEXEC=${MPIEXEC_EXECUTABLE}")
  endforeach()
endif()
