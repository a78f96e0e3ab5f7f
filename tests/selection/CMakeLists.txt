add_library(selection_cases STATIC filter_trial.cpp kth_trial.cpp)
target_link_libraries(selection_cases PUBLIC sort_cases)

add_library(selection_runner OBJECT suites.cpp)
target_link_libraries(selection_runner PUBLIC selection_cases runner)

add_case_programs(selection selection_runner)
# selection_cpu takes the widest instruction set.
foreach(isa avx2 portable)
    add_test(NAME selection_cpu_${isa} COMMAND selection_test --target cpu)
    set_tests_properties(selection_cpu_${isa} PROPERTIES ENVIRONMENT LANESORT_CPU_ISA=${isa})
endforeach()
add_emulated_test(selection tiny --target tiny)
add_emulated_test(selection real_rows --target 64k,227k)

add_doctest(selection_calls calls_test.cpp selection_cases lanesort_objects emulator)
