include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A cluster's libraries lie outside the loader's path.
set_target_properties(starling library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS starling)
install(TARGETS library EXPORT Starling INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/starling TYPE INCLUDE)
install(DIRECTORY docs examples jobscripts TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE CITATION.cff TYPE DOC)

# The library's dependencies are all private, so its package is just its target.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Starling)
install(EXPORT Starling NAMESPACE Starling:: FILE StarlingConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(StarlingConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/StarlingConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Starling project" CACHE STRING "The Debian package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS mpi-default-bin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
