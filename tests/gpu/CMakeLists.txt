# What only a real GPU can show. Without one these tests fail.
if(NOT LANESORT_HAS_CUDA)
    return()
endif()

add_library(device_case STATIC device_case.cpp)
target_link_libraries(device_case PUBLIC sort_cases checks CUDA::cudart_static)
# The checks run over billions of keys.
target_compile_options(device_case PUBLIC -O2)

foreach(name streams large huge)
    add_executable(gpu_${name}_test ${name}_test.cpp)
    target_link_libraries(gpu_${name}_test PRIVATE device_case lanesort_objects lanesort_driver)
    set_target_properties(gpu_${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME gpu_${name} COMMAND gpu_${name}_test)
    set_tests_properties(gpu_${name} PROPERTIES LABELS gpu RUN_SERIAL ON)
endforeach()
