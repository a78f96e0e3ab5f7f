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

add_library(checks STATIC support/checks.cpp support/last_words.cpp)
target_link_libraries(checks PUBLIC test_support)

add_subdirectory(emulator)
add_subdirectory(harness)
add_subdirectory(sort)
add_subdirectory(unique)
add_subdirectory(top_k)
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
