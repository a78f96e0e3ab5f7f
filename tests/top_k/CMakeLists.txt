add_library(top_k_cases STATIC case.cpp trial.cpp)
target_link_libraries(top_k_cases PUBLIC sort_cases)

add_library(top_k_runner OBJECT suites.cpp)
target_link_libraries(top_k_runner PUBLIC top_k_cases runner)

add_case_programs(top_k top_k_runner)
add_emulated_test(top_k tiny --target tiny)
add_emulated_test(top_k real_rows --target portable,hopper)

# Device code, compiled for the host.
add_executable(top_k_windows_test windows_test.cpp)
target_include_directories(top_k_windows_test BEFORE PRIVATE ../emulator)
target_link_libraries(top_k_windows_test PRIVATE checks lanesort_objects emulator)
add_test(NAME top_k_windows COMMAND top_k_windows_test)

add_executable(top_k_calls_test calls_test.cpp)
target_link_libraries(top_k_calls_test PRIVATE top_k_cases checks lanesort_objects emulator)
set_target_properties(top_k_calls_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME top_k_calls COMMAND top_k_calls_test)
set_tests_properties(top_k_calls PROPERTIES LABELS emulator)

if(LANESORT_HAS_CUDA)
    add_executable(gpu_top_k_test gpu_test.cpp)
    target_link_libraries(gpu_top_k_test PRIVATE
        sort_cases checks lanesort_objects lanesort_driver CUDA::cudart_static)
    set_target_properties(gpu_top_k_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME gpu_top_k COMMAND gpu_top_k_test)
    set_tests_properties(gpu_top_k PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()
