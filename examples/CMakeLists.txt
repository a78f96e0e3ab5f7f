# Builds as part of lanesort, or alone against an installed one:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(lanesort_examples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
    find_package(lanesort 0.1 REQUIRED)  # any later 0.x release serves too
    find_package(CUDAToolkit QUIET)
endif()
set(EXAMPLES_LIBRARY lanesort::lanesort CACHE STRING "lanesort::lanesort or lanesort::lanesort_static")

function(add_example name)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE ${EXAMPLES_LIBRARY} $<TARGET_NAME_IF_EXISTS:lanesort_warnings> ${ARGN})
endfunction()

add_example(sort_host)
add_example(demo)

# lanesort needs no CUDA runtime. These programs use it to allocate their own device arrays.
if(LANESORT_HAS_CUDA OR (PROJECT_IS_TOP_LEVEL AND CUDAToolkit_FOUND))
    add_example(sort_device CUDA::cudart_static)
    target_link_libraries(demo PRIVATE CUDA::cudart_static)
    target_compile_definitions(demo PRIVATE HAVE_CUDA_RUNTIME)
endif()
