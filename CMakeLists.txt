cmake_minimum_required(VERSION 3.25)

# The header is the one place that states the version.
file(READ include/lanesort.h header)
string(REGEX MATCH "MAJOR ([0-9]+)\n[^\n]*MINOR ([0-9]+)\n[^\n]*PATCH ([0-9]+)" _ "${header}")
project(lanesort VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} LANGUAGES C CXX
        DESCRIPTION "Exact, stable sorting on NVIDIA GPUs and on the CPU")

option(LANESORT_CUDA "Build the GPU back end if nvcc is found" ON)
option(LANESORT_LINEINFO "Keep source lines in the kernels, for profilers and compute-sanitizer" OFF)
option(LANESORT_TESTS "Build the tests, which need doctest" OFF)
option(LANESORT_BENCH "Build the benchmark, which needs nvcc" OFF)
option(LANESORT_PYTHON "Build the Python extension module" OFF)
option(LANESORT_WERROR "Treat warnings as errors" OFF)
set(LANESORT_CUDA_ARCHITECTURES "90;75-virtual" CACHE STRING
    "GPUs to compile for: NN for machine code, NN-virtual for PTX, or `all`")

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)

include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

include(cmake/warnings.cmake)
include(cmake/kernels.cmake)
include(cmake/libraries.cmake)

add_subdirectory(src/cpu)
add_subdirectory(cli)
add_subdirectory(examples)
include(cmake/install.cmake)

if(LANESORT_PYTHON)
    add_subdirectory(python)
endif()
if(LANESORT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(LANESORT_BENCH)
    add_subdirectory(bench)
endif()
