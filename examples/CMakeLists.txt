add_library(example_common STATIC common/command_line.cpp common/example.cpp)
target_link_libraries(example_common PUBLIC pinn::pinn PRIVATE CLI11::CLI11 fmt::fmt-header-only)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE example_common)
endforeach()
