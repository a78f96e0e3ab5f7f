# docs/testing.md describes these tests. Labels: `gpu` needs a GPU; `emulator` runs the kernels without one.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# The C++ here is all test code, for which -O3 costs more time in compiling than it saves in running.
set(CMAKE_CXX_FLAGS_RELEASE -O1)

option(LANESORT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
add_library(sanitizers INTERFACE)
if(LANESORT_SANITIZE)
    target_compile_options(sanitizers INTERFACE
        -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    target_link_options(sanitizers INTERFACE -fsanitize=address,undefined)
    # Every target of the project links this one.
    target_link_libraries(lanesort_warnings INTERFACE sanitizers)
endif()

# All that a C++ test needs but a binding of src/gpu/runtime/driver.h.
add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support INTERFACE lanesort_objects lanesort_warnings)

add_library(last_words STATIC support/last_words.cpp)
target_link_libraries(last_words PRIVATE test_support)

find_package(doctest 2.4.9 QUIET)
if(NOT doctest_FOUND)
    message(NOTICE "lanesort: fetching doctest, since it is not installed (on Debian: apt install doctest-dev)")
    include(FetchContent)
    option(DOCTEST_NO_INSTALL "" ON)
    option(DOCTEST_WITH_MAIN_IN_STATIC_LIB "" OFF)
    FetchContent_Declare(doctest URL https://github.com/doctest/doctest/archive/refs/tags/v2.4.12.tar.gz SYSTEM)
    FetchContent_MakeAvailable(doctest)
endif()

# doctest's implementation, which is compiled only here. C++20 lets tests use the header's struct macros.
add_library(test_main STATIC support/test_main.cpp)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_main PUBLIC doctest::doctest lanesort_warnings PRIVATE last_words)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_features(test_main PUBLIC cxx_std_20)
target_compile_options(test_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
set_source_files_properties(support/test_main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Makes the test NAME and its program tests/NAME_test from a file of doctest cases and the libraries after it.
function(add_doctest name source)
    add_executable(${name}_test ${source})
    target_link_libraries(${name}_test PRIVATE test_main ${ARGN})
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test)
    if(name MATCHES "^gpu_")
        set_tests_properties(${name} PROPERTIES LABELS gpu RUN_SERIAL ON)
    elseif(emulator IN_LIST ARGN)
        set_tests_properties(${name} PROPERTIES LABELS emulator)
    endif()
endfunction()

add_subdirectory(emulator)
add_subdirectory(harness)
add_subdirectory(sort)
add_subdirectory(unique)
add_subdirectory(top_k)
add_subdirectory(selection)
add_subdirectory(calls)
add_subdirectory(kernels)
add_subdirectory(gpu)
add_subdirectory(cpu)
add_subdirectory(cli)
add_subdirectory(driver)
add_subdirectory(install)

set(concurrent ${CMAKE_CURRENT_SOURCE_DIR}/concurrent_gpu.sh ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME concurrent_cpu COMMAND ${concurrent} 4 --target cpu --max-length 100000)
add_test(NAME concurrent_gpu COMMAND ${concurrent})
set_tests_properties(concurrent_gpu PROPERTIES LABELS gpu RUN_SERIAL ON)

# The cases that tests/sanitize_gpu.sh picks must reach every kernel.
add_test(NAME every_kernel WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND bash -o pipefail -c
    "printf './emulated_%s_test\\n' sort top_k selection unique |
     xargs -I @ env @ --target tiny --min-length 100 --max-length 40000 --each-kernel 1 --kernels |
     '${CMAKE_CURRENT_SOURCE_DIR}/never_launched.sh' | (! grep .)")
set_tests_properties(every_kernel PROPERTIES LABELS emulator)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_test(NAME layers COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
