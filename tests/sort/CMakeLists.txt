# Cases, and the means to check one.
add_library(sort_cases STATIC case.cpp draw.cpp memory.cpp oracle.cpp patterns.cpp trial.cpp)
target_link_libraries(sort_cases PUBLIC test_support)
set_source_files_properties(oracle.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_library(sort_runner OBJECT contract_cases.cpp main.cpp options.cpp suites.cpp)
target_link_libraries(sort_runner PUBLIC sort_cases checks)

add_executable(sort_test platform_driver.cpp)
target_link_libraries(sort_test PRIVATE sort_runner lanesort_objects lanesort_driver)
add_library(emulator_platform OBJECT platform_emulator.cpp)
target_link_libraries(emulator_platform PRIVATE test_support)
add_executable(emulated_sort_test)
target_link_libraries(emulated_sort_test PRIVATE sort_runner emulator_platform lanesort_objects emulator)
set_target_properties(sort_test emulated_sort_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME sort_cpu COMMAND sort_test --target cpu)
add_test(NAME sort_gpu COMMAND sort_test)
set_tests_properties(sort_gpu PROPERTIES LABELS gpu)

# Split, so that ctest can run the parts side by side.
function(add_emulated_test name)
    add_test(NAME sort_emulated_${name} COMMAND emulated_sort_test ${ARGN})
    set_tests_properties(sort_emulated_${name} PROPERTIES LABELS emulator)
endfunction()
add_emulated_test(array --target tiny --suite array)
add_emulated_test(layouts --target tiny --suite rows,axis,segments)
add_emulated_test(others --target tiny --suite deep,bitonic,radix,staged,contract)
add_emulated_test(portable --target portable)
add_emulated_test(hopper --target hopper)
