# Compiles each kernel of kernel_list.h to a fatbin of its own, and wraps it in a C file. LANESORT_KERNEL_IMAGES
# lists those files.

set(kernel_flags ${LANESORT_NVCC_FLAGS} -Xfatbin=-compress-all -Xptxas=-v ${LANESORT_HEADER_FLAGS}
    -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)
if(LANESORT_LINEINFO)
    list(APPEND kernel_flags -lineinfo)
endif()
if(LANESORT_WERROR)
    list(APPEND kernel_flags -Werror=all-warnings)
endif()

set(kernel_list ${PROJECT_SOURCE_DIR}/src/gpu/runtime/kernel_list.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_list})
file(READ ${kernel_list} text)
string(REGEX MATCHALL "\n +X\\([^)]+" kernels "${text}")
set(LANESORT_KERNEL_IMAGES)
foreach(kernel IN LISTS kernels)
    string(REGEX MATCH "X\\((.+), .+, \"(.+)\"" _ "${kernel}")
    set(name ${CMAKE_MATCH_1})
    set(source ${PROJECT_SOURCE_DIR}/src/gpu/${CMAKE_MATCH_2})
    set(stem ${PROJECT_BINARY_DIR}/kernels/${name})
    add_custom_command(
        OUTPUT ${stem}.fatbin
        BYPRODUCTS ${stem}.log
        COMMAND ${CMAKE_COMMAND} -DLOG=${stem}.log -P ${CMAKE_CURRENT_LIST_DIR}/run_nvcc.cmake --
                ${LANESORT_NVCC} -fatbin ${kernel_flags} -DCHOOSE_${name}=CHOSEN -MD -MF ${stem}.d
                ${source} -o ${stem}.fatbin
        DEPENDS ${source}
        DEPFILE ${stem}.d
        COMMENT "Compiling the kernel ${name}"
        VERBATIM)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/kernel_image.c.in ${stem}_image.c @ONLY)
    set_source_files_properties(${stem}_image.c PROPERTIES OBJECT_DEPENDS ${stem}.fatbin)
    list(APPEND LANESORT_KERNEL_IMAGES ${stem}_image.c)
endforeach()
