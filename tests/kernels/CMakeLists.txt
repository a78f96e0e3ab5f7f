# The most bytes that a kernel may spill. Other compilers allocate registers differently, so the limits hold for one.
set(spill_limits sm_80=32 sm_86=32 sm_89=32 sm_90=0 sm_100=32 sm_120=32)
foreach(target IN LISTS LANESORT_TARGETS)
    if(LANESORT_NVCC_VERSION VERSION_EQUAL 13.0 AND spill_limits MATCHES "${target}=([0-9]+)")
        add_test(NAME spills_${target}
                 COMMAND ${CMAKE_COMMAND} -DARCHITECTURE=${target} -DLIMIT=${CMAKE_MATCH_1} -DLOGS=${PROJECT_BINARY_DIR}/kernels
                         -DKERNEL_LIST=${PROJECT_SOURCE_DIR}/src/gpu/runtime/kernel_list.h
                         -P ${CMAKE_CURRENT_SOURCE_DIR}/check_spills.cmake)
    endif()
endforeach()

# Single device functions, compiled for the host. They take liberties that nvcc allows.
add_doctest(sample sample_test.cpp sort_cases lanesort_objects emulator)
target_include_directories(sample_test BEFORE PRIVATE ../emulator)
target_compile_options(sample_test PRIVATE -fno-strict-aliasing -ffp-contract=off)
set_source_files_properties(sample_test.cpp PROPERTIES COMPILE_OPTIONS
    "-Wno-conversion;-Wno-deprecated-enum-enum-conversion;-Wno-missing-field-initializers;-Wno-bitwise-instead-of-logical;-Wno-misleading-indentation")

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
# sort_emulated_layouts passes the same cases with the barrier. Only a wrong answer counts as noticing, so the
# first case to fail must not be one whose spoilt indices then gather a payload, and crash.
add_test(NAME missing_barrier COMMAND sort_test_without_barrier --target tiny --suite axis --type float32 --max-failures 1)
set_tests_properties(missing_barrier PROPERTIES LABELS emulator PASS_REGULAR_EXPRESSION "[0-9]+ wrong, from element")
