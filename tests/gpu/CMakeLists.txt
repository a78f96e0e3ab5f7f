# What only a real GPU can show. Without one these tests fail.
if(NOT LANESORT_HAS_CUDA)
    return()
endif()

add_library(device_case STATIC device_case.cpp row_calls.cpp)
target_link_libraries(device_case PUBLIC sort_cases test_main CUDA::cudart_static)
# The checks run over billions of keys.
target_compile_options(device_case PUBLIC -O2)

foreach(name streams large huge)
    add_doctest(gpu_${name} ${name}_test.cpp device_case lanesort_objects lanesort_driver)
endforeach()
