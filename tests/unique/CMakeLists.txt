add_library(unique_cases STATIC lexsort_trial.cpp table.cpp unique_trial.cpp)
target_link_libraries(unique_cases PUBLIC sort_cases)

add_library(unique_runner OBJECT suites.cpp)
target_link_libraries(unique_runner PUBLIC unique_cases runner)

add_case_programs(unique unique_runner)
add_emulated_test(unique tiny --target tiny --cases 250)
add_emulated_test(unique larger --target portable,hopper)

add_executable(unique_calls_test calls_test.cpp)
target_link_libraries(unique_calls_test PRIVATE unique_cases checks lanesort_objects emulator)
set_target_properties(unique_calls_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME unique_calls COMMAND unique_calls_test)
set_tests_properties(unique_calls PROPERTIES LABELS emulator)

if(LANESORT_HAS_CUDA)
    add_executable(gpu_unique_test gpu_test.cpp)
    target_link_libraries(gpu_unique_test PRIVATE checks lanesort_objects lanesort_driver CUDA::cudart_static)
    set_target_properties(gpu_unique_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME gpu_unique COMMAND gpu_unique_test)
    set_tests_properties(gpu_unique PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()
