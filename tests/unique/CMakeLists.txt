add_library(unique_cases STATIC lexsort_trial.cpp table.cpp unique_trial.cpp)
target_link_libraries(unique_cases PUBLIC sort_cases)

add_library(unique_runner OBJECT suites.cpp)
target_link_libraries(unique_runner PUBLIC unique_cases runner)

add_case_programs(unique unique_runner)
add_emulated_test(unique tiny --target tiny)
add_emulated_test(unique larger --target portable,hopper)
