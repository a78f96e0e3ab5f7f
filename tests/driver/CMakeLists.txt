# The real binding against a mock libcuda. The binding starts the driver once, so each case is a process.
if(NOT LANESORT_HAS_CUDA)
    add_doctest(driver_absent absent_test.cpp lanesort::lanesort_static)
    return()
endif()

add_library(mock_cuda MODULE mock_cuda.c)
set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_include_directories(mock_cuda SYSTEM PRIVATE ${LANESORT_CUDA_INCLUDE})
target_link_libraries(mock_cuda PRIVATE lanesort_warnings)

add_executable(driver_test driver_test.cpp)
target_include_directories(driver_test SYSTEM PRIVATE ${LANESORT_CUDA_INCLUDE})
target_link_libraries(driver_test PRIVATE test_main lanesort_objects lanesort_driver)
add_dependencies(driver_test mock_cuda)

# A file that cannot be loaded hides any real driver.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/broken/libcuda.so.1 "")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS driver_test.cpp)
file(STRINGS driver_test.cpp cases REGEX "^TEST_CASE")
foreach(line IN LISTS cases)
    string(REGEX REPLACE "^[^\"]*\"([^\"]+)\".*" "\\1" case "${line}")
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/$<IF:$<STREQUAL:${case},missing>,broken,mock>)
    add_test(NAME driver_${case} COMMAND driver_test --test-case=${case})
    set_tests_properties(driver_${case} PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${folder})
endforeach()
