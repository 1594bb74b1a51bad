add_executable(mesh_tests
  bad_files_test.cpp
  formats_test.cpp
  fuzz_test.cpp
  properties_test.cpp
  real_files_test.cpp
  solid_test.cpp
  writers.cpp)
pinn_compile_by_folder(mesh_tests)
target_link_libraries(mesh_tests PRIVATE pinn_geometry GTest::gtest_main)
target_compile_definitions(mesh_tests PRIVATE PINN_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
gtest_discover_tests(mesh_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
