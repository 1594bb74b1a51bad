find_package(GTest REQUIRED)
include(GoogleTest)

include_directories(.)
# The tests' own code need not be fast, and compiles in half the time unoptimised.
add_compile_options(-O0)

add_executable(geometry_tests geometry/hypercube_test.cpp geometry/sampling_test.cpp)
target_link_libraries(geometry_tests PRIVATE pinn_geometry GTest::gtest_main)
gtest_discover_tests(geometry_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(pinn_tests
  derivatives/operators_test.cpp
  derivatives/recording_test.cpp
  derivatives/taylor_test.cpp
  io/model_file_test.cpp
  nn/network_test.cpp
  training/bad_input_test.cpp
  training/training_test.cpp)
target_link_libraries(pinn_tests PRIVATE pinn::pinn GTest::gtest_main)
target_compile_definitions(pinn_tests PRIVATE PINN_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_precompile_headers(pinn_tests PRIVATE <ATen/TensorOperators.h> <Eigen/Core> <gtest/gtest.h>)
gtest_discover_tests(pinn_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)

add_executable(ranks_tests distributed/ranks_test.cpp)
target_link_libraries(ranks_tests PRIVATE pinn::pinn GTest::gtest_main)
foreach(ranks IN ITEMS 1 2 3 7)
  add_test(NAME Ranks.${ranks}
    COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:ranks_tests>)
  set_tests_properties(Ranks.${ranks} PROPERTIES TIMEOUT 300 ENVIRONMENT PINN_TEST_RANKS=${ranks})
endforeach()

if(PINN_BUILD_EXAMPLES AND PINN_BUILD_PYTHON)
  foreach(program IN ITEMS deserter load_model)
    add_executable(${program} programs/${program}.cpp)
    target_link_libraries(${program} PRIVATE pinn::pinn)
  endforeach()

  file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" test_*.py)
  foreach(file IN LISTS python_tests)
    add_test(NAME ${file} COMMAND "${Python_EXECUTABLE}" -m pytest -q -p no:cacheprovider ${file}
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${file} PROPERTIES TIMEOUT 900 ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PINN_BUILD=${PROJECT_BINARY_DIR};PINN_MPIEXEC=${MPIEXEC_EXECUTABLE}")
  endforeach()
endif()
