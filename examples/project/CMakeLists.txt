# A project of its own, which uses an installed pinn.
cmake_minimum_required(VERSION 3.25)
project(solver LANGUAGES CXX)

find_package(pinn REQUIRED)
add_executable(solver solver.cpp)
target_link_libraries(solver PRIVATE pinn::pinn)
