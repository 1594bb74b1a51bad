foreach(name IN ITEMS decomposition_worker link_worker pinn_worker)
  add_executable(${name} workers/${name}.cpp)
  target_link_libraries(${name} PRIVATE pinn::pinn)
endforeach()

add_executable(peak_worker workers/peak_worker.cpp)
target_compile_options(peak_worker PRIVATE -O3 -ffp-contract=fast)

add_custom_target(benchmarks
  DEPENDS decomposition_worker link_worker pinn_worker peak_worker pinn_python heat helmholtz)
add_subdirectory(workers/mesh)
