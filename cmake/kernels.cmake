# Compiles each kernel of kernel_list.h to a fatbin of its own, and wraps it in a C file. Sets:
#   LANESORT_HAS_CUDA        whether this build has a GPU back end
#   LANESORT_KERNEL_IMAGES   the C files
#   LANESORT_NVCC_FLAGS      the language, architectures and compression, which the benchmark shares

set(LANESORT_HAS_CUDA OFF)
if(LANESORT_CUDA)
    find_package(CUDAToolkit 13.0 QUIET)
endif()
if(NOT LANESORT_CUDA)
    message(STATUS "lanesort: this build is CPU-only, since LANESORT_CUDA is OFF")
    return()
elseif(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(STATUS "lanesort: this build is CPU-only, since no nvcc of CUDA 13.0 or later was found")
    return()
endif()
set(LANESORT_HAS_CUDA ON)

set(architectures ${LANESORT_CUDA_ARCHITECTURES})
if(architectures STREQUAL "all")
    # The driver compiles the newest PTX that a card can run: compute_90's keeps dependent launch.
    set(architectures 75 80 86 89 90 100 120 90-virtual)
endif()
if(NOT architectures)
    message(FATAL_ERROR "LANESORT_CUDA_ARCHITECTURES is empty")
endif()
message(STATUS "lanesort: CUDA ${CUDAToolkit_VERSION}, architectures ${architectures}")

set(LANESORT_NVCC_FLAGS -std=c++17 -O3 --compress-mode=size)
set(LANESORT_TARGETS)
foreach(architecture IN LISTS architectures)
    if(architecture MATCHES "^([0-9]+)-virtual$")
        list(APPEND LANESORT_NVCC_FLAGS -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
        list(APPEND LANESORT_TARGETS compute_${CMAKE_MATCH_1})
    elseif(architecture MATCHES "^([0-9]+)(-real)?$")
        list(APPEND LANESORT_NVCC_FLAGS -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
        list(APPEND LANESORT_TARGETS sm_${CMAKE_MATCH_1})
    else()
        message(FATAL_ERROR "LANESORT_CUDA_ARCHITECTURES: `${architecture}` is not NN or NN-virtual")
    endif()
endforeach()

set(kernel_flags ${LANESORT_NVCC_FLAGS} -Xfatbin=-compress-all -Xptxas=-v
    -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)
if(LANESORT_LINEINFO)
    list(APPEND kernel_flags -lineinfo)
endif()
if(LANESORT_WERROR)
    list(APPEND kernel_flags -Werror=all-warnings)
endif()

set(kernel_list ${PROJECT_SOURCE_DIR}/src/gpu/runtime/kernel_list.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_list})
file(READ ${kernel_list} text)
string(REGEX MATCHALL "\n +X\\([^)]+" kernels "${text}")
set(LANESORT_KERNEL_IMAGES)
foreach(kernel IN LISTS kernels)
    string(REGEX MATCH "X\\((.+), .+, \"(.+)\"" _ "${kernel}")
    set(name ${CMAKE_MATCH_1})
    set(source ${PROJECT_SOURCE_DIR}/src/gpu/${CMAKE_MATCH_2})
    set(stem ${PROJECT_BINARY_DIR}/kernels/${name})
    add_custom_command(
        OUTPUT ${stem}.fatbin
        BYPRODUCTS ${stem}.log
        COMMAND ${CMAKE_COMMAND} -DLOG=${stem}.log -P ${CMAKE_CURRENT_LIST_DIR}/run_nvcc.cmake --
                ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin ${kernel_flags} -DCHOOSE_${name}=CHOSEN -MD -MF ${stem}.d
                ${source} -o ${stem}.fatbin
        DEPENDS ${source}
        DEPFILE ${stem}.d
        COMMENT "Compiling the kernel ${name}"
        VERBATIM)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/kernel_image.c.in ${stem}_image.c @ONLY)
    set_source_files_properties(${stem}_image.c PROPERTIES OBJECT_DEPENDS ${stem}.fatbin)
    list(APPEND LANESORT_KERNEL_IMAGES ${stem}_image.c)
endforeach()
