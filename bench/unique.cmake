# Objects of its own, so that this program can be built without CUB's sorts.
set(cuda_objects)
compile_cuda(unique_device device.cu)
compile_cuda(unique_arrays unique_arrays.cu -I${PROJECT_SOURCE_DIR}/include)

add_executable(lanesort-bench-unique launches.cpp options.cpp settings.cpp unique.cpp workload.cpp ${cuda_objects})
set_target_properties(lanesort-bench-unique PROPERTIES CXX_STANDARD 20 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lanesort-bench-unique PRIVATE
    lanesort_objects lanesort_driver lanesort_warnings bench_warnings CUDA::cudart_static)
target_link_options(lanesort-bench-unique PRIVATE
    LINKER:--wrap=driver_launch LINKER:--wrap=driver_zero -static-libstdc++ $<$<CONFIG:Release>:-s>)
