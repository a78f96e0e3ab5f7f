# Decides whether the build has a GPU back end, and with which nvcc. FindCUDAToolkit cannot serve, since it rejects
# the nvcc of PyPI. Sets:
#   LANESORT_HAS_CUDA        whether there is one; if so, also the rest
#   LANESORT_NVCC            the compiler, and LANESORT_NVCC_VERSION
#   LANESORT_CUDA_INCLUDE    the folder of cuda.h
#   LANESORT_HEADER_FLAGS    what lets nvcc read this machine's system headers
#   CUDA::cudart_static      the runtime, for tests, examples and benchmarks
#   driver_version, cards    this machine's, or empty

set(LANESORT_HAS_CUDA OFF)
if(NOT LANESORT_CUDA)
    message(STATUS "lanesort: this build is CPU-only, since LANESORT_CUDA is OFF")
    return()
endif()

set(cards "")
if(NOT CMAKE_CROSSCOMPILING)
    try_run(status compiled SOURCES ${CMAKE_CURRENT_LIST_DIR}/ask_driver.c NO_CACHE
            LINK_LIBRARIES ${CMAKE_DL_LIBS} RUN_OUTPUT_STDOUT_VARIABLE cards)
endif()
list(POP_FRONT cards driver_version)
list(REMOVE_DUPLICATES cards)

# build_backend.py must agree with this version and with the places searched below.
set(oldest_nvcc 12.8)

function(read_nvcc_version out nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE text ERROR_QUIET)
    string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" _ "${text}")
    set(${out} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

function(is_new_enough out nvcc)
    read_nvcc_version(version ${nvcc})
    if(NOT version VERSION_GREATER_EQUAL oldest_nvcc)
        set(${out} FALSE PARENT_SCOPE)
    endif()
endfunction()

set(chosen ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT})
set(homes $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
list(GET homes 0 home)
if(chosen)
    list(GET chosen 0 root)
    set(LANESORT_NVCC ${root}/bin/nvcc CACHE FILEPATH "The CUDA compiler" FORCE)
endif()
set(search nvcc PATHS ENV PATH ${home}/bin NO_DEFAULT_PATH)
find_program(LANESORT_NVCC ${search} VALIDATOR is_new_enough DOC "The CUDA compiler")
# Failing that, an older one is found so that the error can name it.
find_program(LANESORT_NVCC ${search} NO_CACHE)

if(NOT LANESORT_NVCC AND NOT driver_version AND NOT SKBUILD)
    message(NOTICE "lanesort: this build is CPU-only, since the machine has neither nvcc nor an NVIDIA driver")
    return()
endif()
read_nvcc_version(LANESORT_NVCC_VERSION ${LANESORT_NVCC})
if(NOT LANESORT_NVCC_VERSION VERSION_GREATER_EQUAL oldest_nvcc)
    if(NOT LANESORT_NVCC)
        set(found "none is on the PATH or in ${home}/bin")
    elseif(NOT LANESORT_NVCC_VERSION)
        set(found "${LANESORT_NVCC} does not run")
    else()
        set(found "${LANESORT_NVCC} is ${LANESORT_NVCC_VERSION}")
    endif()
    message(FATAL_ERROR "lanesort needs nvcc ${oldest_nvcc} or later, but ${found}. Set CUDAToolkit_ROOT to a toolkit "
                        "(docs/install.md shows how to get one), or LANESORT_CUDA=OFF for a build without GPU code.")
endif()

# The host's compiler only preprocesses kernels, so one that is newer than nvcc knows is worth a try. With GNU
# extensions, glibc 2.41 and later declare sinpi and rsqrt in a way that clashes with CUDA's headers.
set(LANESORT_HEADER_FLAGS -allow-unsupported-compiler -U_GNU_SOURCE -D_DEFAULT_SOURCE)

# Every packaging of the toolkit has its own layout, so nvcc is asked which cuda.h it would include.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/include_cuda.cu)
file(WRITE ${probe} "#include <cuda.h>\n")
execute_process(COMMAND ${LANESORT_NVCC} -ptx -arch=sm_75 ${LANESORT_HEADER_FLAGS} ${probe} -o ${probe}.ptx
                        -MD -MF /dev/stdout
                RESULT_VARIABLE status OUTPUT_VARIABLE headers ERROR_VARIABLE errors)
if(NOT status EQUAL 0 OR NOT headers MATCHES "\n *([^\n]+)/cuda\\.h")
    message(FATAL_ERROR "${LANESORT_NVCC} cannot compile with cuda.h. It needs the toolkit's headers and a g++ that "
                        "is not too new for it. The variable NVCC_CCBIN names another g++.\n${errors}")
endif()
string(REPLACE "\\ " " " folder "${CMAKE_MATCH_1}")
file(REAL_PATH ${folder} LANESORT_CUDA_INCLUDE)
set(LANESORT_HAS_CUDA ON)

if(NOT TARGET CUDA::cudart_static)
    find_library(cudart cudart_static HINTS ${LANESORT_CUDA_INCLUDE}/.. PATH_SUFFIXES lib lib64 NO_CACHE NO_CMAKE_PATH)
    add_library(CUDA::cudart_static STATIC IMPORTED)
    set_target_properties(CUDA::cudart_static PROPERTIES IMPORTED_LOCATION ${cudart})
    target_include_directories(CUDA::cudart_static INTERFACE ${LANESORT_CUDA_INCLUDE})
    target_link_libraries(CUDA::cudart_static INTERFACE Threads::Threads ${CMAKE_DL_LIBS} rt)
endif()
