file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(lanesort_objects PRIVATE ${sources} kernels/portable.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_sources(lanesort_objects PRIVATE kernels/avx2.c)
    set_source_files_properties(kernels/avx2.c TARGET_DIRECTORY lanesort_objects
                                PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi2")
    set_source_files_properties(sort.c TARGET_DIRECTORY lanesort_objects
                                PROPERTIES COMPILE_DEFINITIONS LANESORT_AVX2)
endif()
