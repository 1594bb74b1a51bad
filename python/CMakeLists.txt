find_package(pybind11 2.10 REQUIRED CONFIG)

pybind11_add_module(pinn_python NO_EXTRAS module.cpp)
target_link_libraries(pinn_python PRIVATE pinn_geometry)
target_compile_definitions(pinn_python PRIVATE PINN_VERSION="${PROJECT_VERSION}")
set_target_properties(pinn_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/pinn")

# The build folder holds the whole package, so it can go on PYTHONPATH.
foreach(file IN ITEMS __init__.py _core.pyi geometry.py py.typed)
  configure_file(pinn/${file} pinn/${file} COPYONLY)
endforeach()
