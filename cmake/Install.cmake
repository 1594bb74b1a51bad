# cmake --install: the static libraries, their headers, and what find_package(pinn) reads.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/pinn")
install(TARGETS pinn pinn_distributed pinn_geometry pinn_support EXPORT pinn COMPONENT library)
install(EXPORT pinn NAMESPACE pinn:: FILE pinnTargets.cmake DESTINATION "${package_folder}"
  COMPONENT library)

cmake_path(GET LibTorch_INCLUDE_DIR PARENT_PATH torch_root)
configure_file(cmake/pinnConfig.cmake.in pinnConfig.cmake @ONLY)
write_basic_package_version_file(pinnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/FindLibTorch.cmake "${PROJECT_BINARY_DIR}/pinnConfig.cmake"
  "${PROJECT_BINARY_DIR}/pinnConfigVersion.cmake" DESTINATION "${package_folder}" COMPONENT library)
