pinn_room(pinn_geometry pinn/geometry
  draw.cpp geometry.cpp hypercube.cpp detail/sequences.cpp detail/sobol.cpp)
target_link_libraries(pinn_geometry PUBLIC Eigen3::Eigen)
add_subdirectory(detail/mesh)
