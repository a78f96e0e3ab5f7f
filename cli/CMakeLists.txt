# The parsers and printers stand apart, so that the fuzzers can build them with their own flags.
add_library(lanesort_cli_formats OBJECT
    array.c npy.c report.c text/cell.c text/charconv.cpp text/column.c text/encoding.c text/layout.c text/moment.c
    text/number.c text/parse.c text/print.c)
target_compile_features(lanesort_cli_formats PRIVATE cxx_std_17)
target_include_directories(lanesort_cli_formats PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(lanesort_cli_formats PUBLIC _GNU_SOURCE)
target_link_libraries(lanesort_cli_formats PUBLIC lanesort::lanesort_static Threads::Threads
                      PRIVATE lanesort_warnings)

add_executable(lanesort_cli
    command_info.c command_quantile.c command_sort.c command_top.c command_unique.c device.c format.c job.c main.c
    options.c output_file.c read.c temporary.c write.c)
target_link_libraries(lanesort_cli PRIVATE lanesort_cli_formats lanesort_warnings)
set_target_properties(lanesort_cli PROPERTIES
    OUTPUT_NAME lanesort RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS lanesort_cli RUNTIME)
