file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/kernels/[^/]*$")
target_sources(lanesort_objects PRIVATE ${sources} kernels/portable.c)

# Only these two files may use the wider instructions. tuning.c chooses among them at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_sources(lanesort_objects PRIVATE kernels/avx2.c kernels/avx512.c)
    set_source_files_properties(kernels/avx2.c TARGET_DIRECTORY lanesort_objects
                                PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi2")
    set_source_files_properties(kernels/avx512.c TARGET_DIRECTORY lanesort_objects PROPERTIES COMPILE_OPTIONS
                                "-mavx512f;-mavx512bw;-mavx512cd;-mavx512dq;-mavx512vl;-mbmi2")
endif()

# The filter's masses must be the GPU's, bit for bit.
set_source_files_properties(filter/filter.c TARGET_DIRECTORY lanesort_objects PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
