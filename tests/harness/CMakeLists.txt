# What the tests of every operation share: guarded memory, and a main program that runs seeded cases.
add_library(harness STATIC memory.cpp scale.cpp setting.cpp)
target_link_libraries(harness PUBLIC test_support)

add_library(runner STATIC options.cpp runner.cpp)
target_link_libraries(runner PUBLIC harness checks)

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
    add_test(NAME ${name}_gpu COMMAND ${name}_test)
    set_tests_properties(${name}_gpu PROPERTIES LABELS gpu)
endfunction()

# One part of emulated_NAME_test, so that ctest can run the parts side by side.
function(add_emulated_test name part)
    add_test(NAME ${name}_emulated_${part} COMMAND emulated_${name}_test ${ARGN})
    set_tests_properties(${name}_emulated_${part} PROPERTIES LABELS emulator)
endfunction()
