if(NOT LANESORT_HAS_CUDA)
    message(FATAL_ERROR "LANESORT_BENCH needs nvcc, and LANESORT_CUDA on")
endif()
enable_language(CXX)

# KEY:VALUE_SIZE. A workload whose instance is missing here runs without a peer.
set(cub_radix_sorts
    uint8:0 uint16:0 uint32:0 int32:0 float32:0 int64:0 float64:0
    int32:4 int64:4
    uint32:8 float32:8 int64:8)
set(cub_segmented_sorts float32:0 float32:8 int32:4)

# Only machine code: a peer that the driver compiled from older PTX would not be at its best.
set(nvcc_flags ${LANESORT_NVCC_FLAGS} -Xfatbin=-compress-all)
if(nvcc_flags MATCHES "code=sm_")
    list(FILTER nvcc_flags EXCLUDE REGEX "code=compute_")
endif()

# Appends an object file to `cuda_objects`.
function(compile_cuda name source)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c ${nvcc_flags} ${ARGN} -MMD -MF ${object}.d
                ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
        DEPENDS ${source}
        DEPFILE ${object}.d
        COMMENT "Compiling ${name} for the benchmark"
        VERBATIM)
    set(cuda_objects ${cuda_objects} ${object} PARENT_SCOPE)
endfunction()

macro(compile_cub kind segmented)
    foreach(instance IN LISTS cub_${kind}_sorts)
        string(REGEX MATCH "(.+):(.+)" _ ${instance})
        compile_cuda(cub_${kind}_${CMAKE_MATCH_1}_${CMAKE_MATCH_2} peers/cub_sort.cu
                     -DKEY=${CMAKE_MATCH_1} -DVALUE_SIZE=${CMAKE_MATCH_2} -DSEGMENTED=${segmented})
    endforeach()
endmacro()

# What the C++ programs share. Workloads name only the fields that differ from the defaults, and GCC 12 sees
# overlaps in `"text" + string`: a library, so that these flags come after those that they undo.
add_library(bench_warnings INTERFACE)
target_compile_options(bench_warnings INTERFACE
    -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(cuda_objects)
foreach(name check device generate)
    compile_cuda(${name} ${name}.cu -I${PROJECT_SOURCE_DIR}/include)
endforeach()
add_library(bench_support STATIC launches.cpp options.cpp settings.cpp workload.cpp ${cuda_objects})
target_link_libraries(bench_support PUBLIC lanesort_objects lanesort_warnings bench_warnings CUDA::cudart_static)
# launches.cpp watches the library's launches through the wrapped symbols.
target_link_options(bench_support INTERFACE
    LINKER:--wrap=driver_launch LINKER:--wrap=driver_zero -static-libstdc++ $<$<CONFIG:Release>:-s>)

function(add_bench name)
    add_executable(${name} ${ARGN} ${cuda_objects})
    target_link_libraries(${name} PRIVATE lanesort_objects lanesort_driver bench_support)
endfunction()

set(cuda_objects)
compile_cub(radix 0)
compile_cub(segmented 1)
compile_cuda(textbook_bitonic peers/textbook_bitonic.cu)
add_bench(lanesort-bench kernels.cpp main.cpp measure.cpp report.cpp suites.cpp peers/cub_sorts.cpp)

set(LANESORT_CCCL_INCLUDE "" CACHE PATH "The headers of a CCCL that has cub::DeviceTopK, if the toolkit's lacks it")
list(TRANSFORM LANESORT_CCCL_INCLUDE PREPEND -I OUTPUT_VARIABLE cccl_flags)
set(cuda_objects)
compile_cuda(cub_top_k peers/cub_top_k.cu ${cccl_flags})
add_bench(lanesort-bench-top-k top_k.cpp)

set(cuda_objects)
compile_cuda(unique_arrays unique_arrays.cu -I${PROJECT_SOURCE_DIR}/include)
add_bench(lanesort-bench-unique unique.cpp)

add_executable(lanesort-bench-chunks chunks.c)
target_link_libraries(lanesort-bench-chunks PRIVATE lanesort_objects lanesort_driver lanesort_warnings)
