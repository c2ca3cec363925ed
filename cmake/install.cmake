# The C++ package, for find_package(dimtarget).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dimtarget)

install(TARGETS dimtarget EXPORT dimtargetTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(FILES python/dimtarget/models/infrared.dtm DESTINATION ${CMAKE_INSTALL_DATADIR}/dimtarget)
install(EXPORT dimtargetTargets NAMESPACE dimtarget:: DESTINATION ${package_dir})
write_basic_package_version_file(dimtargetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dimtargetConfig.cmake ${PROJECT_BINARY_DIR}/dimtargetConfigVersion.cmake
  DESTINATION ${package_dir})
