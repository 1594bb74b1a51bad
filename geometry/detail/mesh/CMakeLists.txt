target_sources(pinn_geometry PRIVATE
  ../../mesh.cpp
  cells.cpp
  gmsh.cpp
  gmsh_fields.cpp
  mesh_shape.cpp
  obj.cpp
  polygon.cpp
  readers.cpp
  scanner.cpp
  shells.cpp
  simplex.cpp
  solid.cpp
  stl.cpp
  strips.cpp
  surface.cpp
  tree.cpp
  weld.cpp)
