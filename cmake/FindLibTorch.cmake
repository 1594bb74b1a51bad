# Finds LibTorch under CMAKE_PREFIX_PATH or in Python's torch package, as LibTorch::LibTorch.
#
# PyTorch's own TorchConfig.cmake demands a CUDA toolkit whenever the wheel was built with CUDA,
# which PyPI's is, even for a program that uses only the CPU.

# pip hides the packages of the environment that it builds for, and -E looks past that: a module
# must be built against the very torch that will load it.
foreach(flags IN ITEMS "" -E)
  if(Python_EXECUTABLE AND NOT LibTorch_CPU_LIBRARY AND NOT torch_package)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" ${flags} -c
              "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
      OUTPUT_VARIABLE torch_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
endforeach()

find_path(LibTorch_INCLUDE_DIR ATen/ATen.h HINTS "${torch_package}/include")
find_library(LibTorch_CPU_LIBRARY torch_cpu HINTS "${torch_package}/lib")
find_library(LibTorch_C10_LIBRARY c10 HINTS "${torch_package}/lib")
find_library(LibTorch_PYTHON_LIBRARY torch_python HINTS "${torch_package}/lib")

set(version_header "${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h")
if(EXISTS "${version_header}")
  file(STRINGS "${version_header}" LibTorch_VERSION REGEX "define TORCH_VERSION_(MAJOR|MINOR) ")
  string(REGEX MATCHALL "[0-9]+" LibTorch_VERSION "${LibTorch_VERSION}")
  list(JOIN LibTorch_VERSION . LibTorch_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Install PyTorch (2.10 or later) first, or add LibTorch to CMAKE_PREFIX_PATH.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  target_include_directories(LibTorch::LibTorch INTERFACE
    "${LibTorch_INCLUDE_DIR}" "${LibTorch_INCLUDE_DIR}/torch/csrc/api/include")
  target_link_libraries(LibTorch::LibTorch INTERFACE
    "${LibTorch_CPU_LIBRARY}" "${LibTorch_C10_LIBRARY}")
endif()
