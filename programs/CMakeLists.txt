add_executable(pinn-info info.cpp)
target_link_libraries(pinn-info PRIVATE pinn::pinn)

add_executable(pinn-predict predict.cpp predict_flags.cpp)
target_link_libraries(pinn-predict PRIVATE pinn::pinn CLI11::CLI11 fmt::fmt-header-only)
