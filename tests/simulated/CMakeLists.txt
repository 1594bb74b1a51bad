# The simulation takes the place of CUDA in LibTorch, so that must have none of its own.
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH torch_libraries)
if(EXISTS "${torch_libraries}/libtorch_cuda.so" OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(NOTICE "The tests on a simulated GPU are left out: they need Linux and a CPU-only LibTorch")
  return()
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# It is shared, since Python must load it before torch.
add_library(simulated_device SHARED backend.cpp memory.cpp operators.cpp queue.cpp)
pinn_compile_by_folder(simulated_device)
target_link_libraries(simulated_device PUBLIC LibTorch::LibTorch)
target_compile_definitions(simulated_device PRIVATE NDEBUG)
target_compile_options(simulated_device PRIVATE -O1)

add_library(simulated_gpu OBJECT blocks.cpp gpu.cpp nccl.cpp)
target_link_libraries(simulated_gpu PUBLIC pinn::pinn simulated_device)

# The very objects of the other test programs, linked again.
pinn_test_program(simulated_tests
  $<TARGET_OBJECTS:pinn_tests> $<TARGET_OBJECTS:ranks_tests>
  fused_test.cpp rules_test.cpp step_test.cpp)
target_link_libraries(simulated_tests PRIVATE simulated_gpu $<TARGET_NAME_IF_EXISTS:references>)
set_target_properties(simulated_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)

# For ./run bench host.
add_executable(simulated_worker EXCLUDE_FROM_ALL
  "${PROJECT_SOURCE_DIR}/benchmarks/workers/pinn_worker.cpp")
target_link_libraries(simulated_worker PRIVATE simulated_gpu)

# pinn_simulated_test(NAME GPUS REPLICAS COMMAND...)
function(pinn_simulated_test name gpus replicas)
  add_test(NAME simulated.${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(simulated.${name} PROPERTIES TIMEOUT ${PINN_TEST_TIMEOUT}
    ENVIRONMENT "PINN_SIMULATED_GPUS=${gpus};PINN_TEST_REPLICAS=${replicas}")
endfunction()

set(program $<TARGET_FILE:simulated_tests> --gtest_brief=1)
set(job ${program} --gtest_filter=Predict.*:Adapt.*:Job*:Subdomains.*)
set(two_ranks "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2)
pinn_simulated_test(Step 2 1 ${program} --gtest_filter=Simulated*)
pinn_simulated_test(Engines 1 1 ${program} --gtest_filter=Taylor.*:Recording.*)
pinn_simulated_test(OneGpu 1 1 ${job})
pinn_simulated_test(TwoRanksWithOneEach 2 2 ${two_ranks} ${job})
pinn_simulated_test(TwoRanksSharingOne 1 2 ${two_ranks} ${job})
pinn_simulated_test(TwoInOneProcess 2 2 ${job})

if(PINN_BUILD_PYTHON)
  add_library(simulated_python MODULE $<TARGET_OBJECTS:pinn_python>)
  target_link_libraries(simulated_python PRIVATE simulated_gpu "${LibTorch_PYTHON_LIBRARY}")
  set_target_properties(simulated_python PROPERTIES PREFIX "" OUTPUT_NAME _core)
  pinn_simulated_test(Python 2 1
    "${Python_EXECUTABLE}" -m pytest -q -p no:cacheprovider tests/python/test_gpu.py)
  set_property(TEST simulated.Python APPEND PROPERTY ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/python:${PROJECT_BINARY_DIR}/python"
    "PINN_BUILD=${PROJECT_BINARY_DIR}" "PINN_MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()
