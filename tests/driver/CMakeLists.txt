# The real binding against a mock libcuda. The binding starts the driver once, so each case is a process.
if(NOT LANESORT_HAS_CUDA)
    add_doctest(driver_absent absent_test.cpp lanesort::lanesort_static)
    return()
endif()

add_library(mock_cuda MODULE mock_cuda.c)
set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mock_cuda PRIVATE lanesort_warnings)

add_executable(driver_test driver_test.c)
target_include_directories(driver_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(driver_test PRIVATE lanesort_objects lanesort_driver lanesort_warnings)
add_dependencies(driver_test mock_cuda)

# A file that cannot be loaded hides any real driver.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/broken/libcuda.so.1 "")
add_test(NAME driver_missing COMMAND driver_test missing)
set_tests_properties(driver_missing PROPERTIES
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/broken)

foreach(case stub too_old lacks_function no_device describe no_code set_up_once chaining old_ptx
             launch_failure out_of_memory late_out_of_memory own_context full_pool no_pools transfers chunks)
    add_test(NAME driver_${case} COMMAND driver_test ${case})
    set_tests_properties(driver_${case} PROPERTIES
        ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/mock)
endforeach()
