# pinn_room(TARGET PREFIX [SOURCES...]) makes a library of the current folder, whose headers are
# included as <PREFIX/...>. Each room has an include root of its own, so a room can include only
# the rooms that it links: the dependencies point one way.
function(pinn_room target prefix)
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET prefix PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${prefix}" SYMBOLIC)
  set(folders "$<BUILD_INTERFACE:${root}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  install(DIRECTORY ./ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/${prefix}" COMPONENT library
    FILES_MATCHING PATTERN *.hpp)
  if(NOT ARGN)
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE ${folders})
    return()
  endif()
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC ${folders})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Header-only, since the copy of fmt among the headers of PyPI's torch may be the one found.
  target_link_libraries(${target} PUBLIC pinn_support
    PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>)
endfunction()
