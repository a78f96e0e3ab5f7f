# What the tests of every operation share: guarded memory, and a main program that runs seeded cases.
add_library(harness STATIC memory.cpp scale.cpp setting.cpp)
target_link_libraries(harness PUBLIC test_support)

add_library(runner STATIC injection.cpp jobs.cpp launches.cpp options.cpp runner.cpp)
target_link_libraries(runner PUBLIC harness last_words)
# The requests that injection.cpp can fail.
set(wrapped malloc calloc aligned_alloc free pthread_create
    driver_open driver_open_beside driver_close driver_load
    driver_launch driver_zero driver_allocate driver_free driver_upload driver_download
    driver_wait driver_pin driver_unpin driver_create_stream driver_destroy_stream)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(runner INTERFACE ${wrapped})

foreach(platform driver emulator)
    add_library(${platform}_platform OBJECT platform_${platform}.cpp)
    target_link_libraries(${platform}_platform PRIVATE test_support)
endforeach()

# Makes NAME_test and emulated_NAME_test from an object library that defines suites().
function(add_case_programs name suites)
    add_executable(${name}_test)
    target_link_libraries(${name}_test PRIVATE ${suites} runner driver_platform lanesort_objects lanesort_driver)
    add_executable(emulated_${name}_test)
    target_link_libraries(emulated_${name}_test PRIVATE ${suites} runner emulator_platform lanesort_objects emulator)
    set_target_properties(${name}_test emulated_${name}_test PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

    add_test(NAME ${name}_cpu COMMAND ${name}_test --target cpu)
    add_test(NAME ${name}_cpu_failures COMMAND ${name}_test --target cpu --inject-failures --cases 3)
    add_emulated_test(${name} own_stream --target tiny --concurrent --cases 3 --max-length 6000)
    add_emulated_test(${name} failures --target tiny --inject-failures --cases 6 --max-length 6000)

    add_test(NAME ${name}_gpu COMMAND ${name}_test)
    add_test(NAME ${name}_gpu_failures COMMAND ${name}_test --inject-failures --cases 10 --max-length 100000)
    set_tests_properties(${name}_gpu ${name}_gpu_failures PROPERTIES LABELS gpu)
endfunction()

# One part of emulated_NAME_test, so that ctest can run the parts side by side.
function(add_emulated_test name part)
    add_test(NAME ${name}_emulated_${part} COMMAND emulated_${name}_test ${ARGN})
    set_tests_properties(${name}_emulated_${part} PROPERTIES LABELS emulator)
endfunction()
