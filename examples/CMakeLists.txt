add_library(references STATIC references/evolutions.cpp references/l_shape.cpp)
target_include_directories(references PUBLIC .)
target_link_libraries(references PUBLIC pinn_geometry)

# So that the programs can share the precompiled header of a library.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_library(example_common STATIC common/command_line.cpp common/example.cpp common/fields.cpp)
target_link_libraries(example_common
  PUBLIC pinn::pinn references fmt::fmt-header-only PRIVATE CLI11::CLI11)
pinn_compile_by_folder(example_common)
target_precompile_headers(example_common PRIVATE <ATen/TensorOperators.h> <Eigen/Core>)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
add_custom_target(all_examples)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE example_common)
  target_precompile_headers(${name} REUSE_FROM example_common)
  add_dependencies(all_examples ${name})
endforeach()
