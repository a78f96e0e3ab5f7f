if(NOT LANESORT_HAS_CUDA)
    message(FATAL_ERROR "LANESORT_BENCH needs nvcc, and LANESORT_CUDA on")
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)

# Only machine code: a peer that the driver compiled from older PTX would not be at its best.
set(nvcc_flags ${LANESORT_NVCC_FLAGS} -Xfatbin=-compress-all -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/include)
if(nvcc_flags MATCHES "code=sm_")
    list(FILTER nvcc_flags EXCLUDE REGEX "code=compute_")
endif()
foreach(name cub_sort device keys)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${LANESORT_NVCC} -c ${nvcc_flags} -MMD -MF ${object}.d
                ${CMAKE_CURRENT_SOURCE_DIR}/native/${name}.cu -o ${object}
        DEPENDS native/${name}.cu
        DEPFILE ${object}.d
        COMMENT "Compiling ${name}.cu for the benchmark"
        VERBATIM)
endforeach()

# run.py loads this library too, so that the rows against torch sort the same keys as the native ones.
add_library(lanesort-bench-keys SHARED keys.o)
add_executable(lanesort-bench native/call.cpp native/case.cpp native/internals.cpp native/main.cpp
               cub_sort.o device.o)
target_link_libraries(lanesort-bench PRIVATE lanesort-bench-keys lanesort_objects lanesort_driver lanesort_warnings)
# internals.cpp stands between the library and these functions of its driver.
target_link_options(lanesort-bench PRIVATE LINKER:--wrap=driver_open,--wrap=driver_launch,--wrap=driver_zero)

# The two files run on any machine with a driver, from any folder that holds both.
foreach(target lanesort-bench lanesort-bench-keys)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
    target_link_options(${target} PRIVATE $<$<CONFIG:Release>:-s>)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX BUILD_RPATH_USE_ORIGIN ON
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
