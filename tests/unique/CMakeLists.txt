add_library(unique_cases STATIC lexsort_trial.cpp table.cpp unique_trial.cpp)
target_link_libraries(unique_cases PUBLIC sort_cases)

add_library(unique_runner OBJECT suites.cpp)
target_link_libraries(unique_runner PUBLIC unique_cases runner)

add_case_programs(unique unique_runner)
add_emulated_test(unique tiny --target tiny --cases 250)
add_emulated_test(unique larger --target 64k,227k)

add_doctest(unique_calls calls_test.cpp unique_cases lanesort_objects emulator)

if(LANESORT_HAS_CUDA)
    add_doctest(gpu_unique gpu_test.cpp lanesort_objects lanesort_driver CUDA::cudart_static)
endif()
