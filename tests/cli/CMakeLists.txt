find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

foreach(topic usage binary text table outputs unique top quantile)
    add_test(NAME cli_${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli_${topic} PROPERTIES ENVIRONMENT LANESORT_BINARY=$<TARGET_FILE:lanesort_cli>)
endforeach()

add_test(NAME cli_gpu
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/sort_on_gpu.py $<TARGET_FILE:lanesort_cli>)
set_tests_properties(cli_gpu PROPERTIES LABELS gpu)

add_doctest(cli_device device_test.cpp lanesort_cli_formats)
target_sources(cli_device_test PRIVATE ${PROJECT_SOURCE_DIR}/cli/device.c)

foreach(parser npy text)
    add_executable(replay_${parser} fuzz/fuzz_${parser}.c fuzz/replay.c)
    target_link_libraries(replay_${parser} PRIVATE lanesort_cli_formats lanesort_warnings)
    file(GLOB corpus CONFIGURE_DEPENDS fuzz/corpus/${parser}/*)
    add_test(NAME cli_replay_${parser} COMMAND replay_${parser} ${corpus})

    # Built on request only, since they need libFuzzer. docs/command.md shows how to run them.
    if(CMAKE_C_COMPILER_ID STREQUAL Clang)
        get_target_property(sources lanesort_cli_formats SOURCES)
        list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
        add_executable(fuzz_${parser} EXCLUDE_FROM_ALL fuzz/fuzz_${parser}.c ${sources})
        target_include_directories(fuzz_${parser} PRIVATE ${PROJECT_SOURCE_DIR}/cli)
        target_compile_definitions(fuzz_${parser} PRIVATE _GNU_SOURCE)
        target_compile_options(fuzz_${parser} PRIVATE
            -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
        target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer,address,undefined)
        target_link_libraries(fuzz_${parser} PRIVATE lanesort::lanesort_static Threads::Threads)
    endif()
endforeach()
