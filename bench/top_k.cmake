set(LANESORT_CCCL_INCLUDE "" CACHE PATH "The headers of a CCCL that has cub::DeviceTopK, if the toolkit's lacks it")
set(cccl_flags)
if(LANESORT_CCCL_INCLUDE)
    set(cccl_flags -I${LANESORT_CCCL_INCLUDE})
endif()

# Objects of its own, so that this program can be built without CUB's sorts.
set(cuda_objects)
compile_cuda(cub_top_k peers/cub_top_k.cu ${cccl_flags})
foreach(name check device generate)
    compile_cuda(top_k_${name} ${name}.cu -I${PROJECT_SOURCE_DIR}/include)
endforeach()

add_executable(lanesort-bench-top-k launches.cpp settings.cpp top_k.cpp ${cuda_objects})
set_target_properties(lanesort-bench-top-k PROPERTIES CXX_STANDARD 20 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lanesort-bench-top-k PRIVATE
    lanesort_objects lanesort_driver lanesort_warnings bench_warnings CUDA::cudart_static)
target_link_options(lanesort-bench-top-k PRIVATE
    LINKER:--wrap=driver_launch LINKER:--wrap=driver_zero -static-libstdc++ $<$<CONFIG:Release>:-s>)
