# What the other tests cannot reach: the portable kernels, shrunken thresholds, failing threads.
add_library(cpu_trial STATIC keys.c trial.c)
target_link_libraries(cpu_trial PUBLIC lanesort_objects lanesort_driver lanesort_warnings)

foreach(name methods threads workspace)
    add_executable(cpu_${name}_test ${name}_test.c)
    target_link_libraries(cpu_${name}_test PRIVATE cpu_trial)
    add_test(NAME cpu_${name} COMMAND cpu_${name}_test)
endforeach()
target_link_options(cpu_threads_test PRIVATE LINKER:--wrap=pthread_create)

add_library(pattern_keys MODULE pattern_keys.cpp ../sort/oracle.cpp ../sort/patterns.cpp)
target_include_directories(pattern_keys PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pattern_keys PRIVATE lanesort_warnings)
