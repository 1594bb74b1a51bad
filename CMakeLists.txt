cmake_minimum_required(VERSION 3.25)
project(pinn VERSION 0.1.0 LANGUAGES C CXX)

option(PINN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PINN_BUILD_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PINN_BUILD_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})
option(PINN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PINN_WERROR})
# Option structs are made to be filled in partly.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Rooms)

if(PINN_BUILD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python COMPONENTS Interpreter) # only to ask where torch is
endif()
find_package(LibTorch REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt 9 REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(xsimd REQUIRED)

add_subdirectory(geometry)
add_subdirectory(distributed)
