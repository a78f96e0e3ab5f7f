add_library(top_k_cases STATIC case.cpp trial.cpp)
target_link_libraries(top_k_cases PUBLIC sort_cases)

add_library(top_k_runner OBJECT suites.cpp)
target_link_libraries(top_k_runner PUBLIC top_k_cases runner)

add_case_programs(top_k top_k_runner)
