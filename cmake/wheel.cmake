# What a wheel holds beside the Python sources.
set(binaries lanesort_python lanesort_cli)
if(LANESORT_HAS_CUDA)
    set_target_properties(${binaries} PROPERTIES INSTALL_RPATH $ORIGIN)
    list(APPEND binaries lanesort_kernels)
endif()
install(TARGETS ${binaries} DESTINATION lanesort COMPONENT python)
install(PROGRAMS ${CMAKE_CURRENT_LIST_DIR}/launch_command.py
        DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME lanesort COMPONENT python)
