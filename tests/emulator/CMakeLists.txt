add_library(emulator_grid OBJECT fiber.cpp grid.cpp)
target_link_libraries(emulator_grid PUBLIC test_support)
# Every collective passes through here. swap_stacks returns to another stack, which a shadow stack forbids.
target_compile_options(emulator_grid PRIVATE -O2 $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-fcf-protection=none>)

# Compiles device code for the host. This folder comes first, so that "gpu/device/ptx.cuh" finds the twin.
add_library(emulated_device_code INTERFACE)
target_include_directories(emulated_device_code INTERFACE
    ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(emulated_device_code INTERFACE -fno-strict-aliasing -ffp-contract=off -fno-exceptions)
target_link_libraries(emulated_device_code INTERFACE sanitizers)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/gpu/*.cu)
add_library(emulated_kernels STATIC)
target_link_libraries(emulated_kernels PRIVATE emulated_device_code)
foreach(source IN LISTS kernel_sources)
    string(REGEX REPLACE ".*/([^/]+)/([^/]+)\\.cu$" "\\1_\\2" name ${source})
    # Only the method's own parameters, so that an edit to another's does not compile this file again.
    cmake_path(REPLACE_FILENAME source params.h OUTPUT_VARIABLE params)
    set(include_params "")
    if(EXISTS ${params})
        set(include_params "#include \"${params}\"")
    endif()
    configure_file(kernel_file.cpp.in kernels/${name}.cpp @ONLY)
    target_sources(emulated_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name}.cpp)
endforeach()

# Link this in place of lanesort_driver.
add_library(emulator STATIC driver.cpp $<TARGET_OBJECTS:emulator_grid>)
target_include_directories(emulator PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(emulator PRIVATE test_support emulated_kernels)

add_doctest(emulator self_test.cpp emulator_grid)
target_include_directories(emulator_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(emulator PROPERTIES LABELS emulator)
