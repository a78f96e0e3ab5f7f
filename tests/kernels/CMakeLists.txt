if(LANESORT_HAS_CUDA AND LANESORT_CUDA_ARCHITECTURES MATCHES "(^|;)(90|90-real|all)(;|$)")
    add_test(NAME no_spills
             COMMAND ${CMAKE_COMMAND} -DLOGS=${PROJECT_BINARY_DIR}/kernels
                     -DKERNEL_LIST=${PROJECT_SOURCE_DIR}/src/gpu/runtime/kernel_list.h
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/check_spills.cmake)
endif()

# Single device functions, compiled for the host. They take liberties that nvcc allows.
foreach(name sample windows)
    add_doctest(${name} ${name}_test.cpp sort_cases lanesort_objects emulator)
    target_include_directories(${name}_test BEFORE PRIVATE ../emulator)
    target_compile_options(${name}_test PRIVATE -fno-strict-aliasing -ffp-contract=off)
    set_source_files_properties(${name}_test.cpp PROPERTIES COMPILE_OPTIONS
        "-Wno-conversion;-Wno-deprecated-enum-enum-conversion;-Wno-missing-field-initializers;-Wno-bitwise-instead-of-logical;-Wno-misleading-indentation")
endforeach()

# The emulator must notice a missing barrier. The linker takes this copy of one kernel file, and so leaves the
# true one in its archive.
set(name transpose)
set(original ${PROJECT_SOURCE_DIR}/src/gpu/transpose/${name}.cu)
set(source ${CMAKE_CURRENT_BINARY_DIR}/without_barrier.cu)
add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${original} -DCOPY=${source} -P ${CMAKE_CURRENT_SOURCE_DIR}/remove_barrier.cmake
    DEPENDS ${original} remove_barrier.cmake
    VERBATIM)
set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
configure_file(../emulator/kernel_file.cpp.in without_barrier.cpp @ONLY)
add_library(kernel_without_barrier OBJECT ${CMAKE_CURRENT_BINARY_DIR}/without_barrier.cpp ${source})
target_link_libraries(kernel_without_barrier PRIVATE emulated_device_code)

add_executable(sort_test_without_barrier $<TARGET_OBJECTS:kernel_without_barrier>)
target_link_libraries(sort_test_without_barrier PRIVATE sort_runner emulator_platform lanesort_objects emulator)
# sort_emulated_layouts passes the same cases with the barrier. Only a wrong answer counts as noticing.
add_test(NAME missing_barrier COMMAND sort_test_without_barrier --target tiny --suite axis --max-failures 1)
set_tests_properties(missing_barrier PROPERTIES LABELS emulator PASS_REGULAR_EXPRESSION "[0-9]+ wrong, from element")
