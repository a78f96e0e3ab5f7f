include(CMakePackageConfigHelpers)

# What `cmake --install` needs to have been built.
add_custom_target(lanesort_products)
add_dependencies(lanesort_products lanesort_shared lanesort_static lanesort_cli)

install(TARGETS lanesort_shared lanesort_static EXPORT lanesort)
install(FILES include/lanesort.h TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lanesort)
install(EXPORT lanesort NAMESPACE lanesort:: FILE lanesort-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(lanesort-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lanesort-config.cmake ${PROJECT_BINARY_DIR}/lanesort-config-version.cmake
        DESTINATION ${package_dir})

# Paths relative to the .pc file, so that the prefix can be chosen at install time and moved afterwards.
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/lanesort.pc.in lanesort.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lanesort.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
