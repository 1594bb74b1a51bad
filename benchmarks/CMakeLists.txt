add_executable(pinn_worker workers/pinn_worker.cpp)
target_link_libraries(pinn_worker PRIVATE pinn::pinn)

add_executable(peak_worker workers/peak_worker.cpp)
target_compile_options(peak_worker PRIVATE -O3 -ffp-contract=fast)

add_custom_target(benchmarks DEPENDS pinn_worker peak_worker pinn_python helmholtz)
