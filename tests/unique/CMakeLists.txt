add_library(unique_cases STATIC lexsort_trial.cpp table.cpp unique_trial.cpp)
target_link_libraries(unique_cases PUBLIC sort_cases)

add_library(unique_runner OBJECT suites.cpp)
target_link_libraries(unique_runner PUBLIC unique_cases runner)

add_executable(unique_test)
target_link_libraries(unique_test PRIVATE unique_runner runner driver_platform lanesort_objects lanesort_driver)
set_target_properties(unique_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME unique_cpu COMMAND unique_test --target cpu)
