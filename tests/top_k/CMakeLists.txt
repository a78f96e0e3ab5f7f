add_library(top_k_cases STATIC case.cpp trial.cpp)
target_link_libraries(top_k_cases PUBLIC sort_cases)

add_library(top_k_runner OBJECT suites.cpp)
target_link_libraries(top_k_runner PUBLIC top_k_cases runner)

add_case_programs(top_k top_k_runner)
add_emulated_test(top_k tiny --target tiny)
add_emulated_test(top_k real_rows --target 64k,227k)

add_doctest(top_k_calls calls_test.cpp top_k_cases lanesort_objects emulator)

if(LANESORT_HAS_CUDA)
    add_doctest(gpu_top_k gpu_test.cpp sort_cases lanesort_objects lanesort_driver CUDA::cudart_static)
endif()
