# What the other tests cannot reach: every instruction set, shrunken thresholds, failing threads.
add_library(cpu_trial STATIC keys.c trial.c)
target_link_libraries(cpu_trial PUBLIC lanesort_objects lanesort_driver lanesort_warnings)

foreach(name groups methods threads workspace)
    add_doctest(cpu_${name} ${name}_test.cpp cpu_trial)
endforeach()
target_link_options(cpu_threads_test PRIVATE LINKER:--wrap=pthread_create)
