# pinn_add_component(TARGET PREFIX [SOURCES...]) makes a library of the current folder, whose
# headers are included as <PREFIX/...>. Each component has an include root of its own, so it can
# include only the components that it links: the dependencies point one way.
function(pinn_add_component target prefix)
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

# pinn_compile_by_folder(TARGET) compiles the sources of each of its folders as one file, if
# PINN_UNITY is on. So no two of them may define one name, even in an unnamed namespace.
function(pinn_compile_by_folder target)
  if(NOT PINN_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(home ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX [[\.cpp$]])
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${home}" NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
