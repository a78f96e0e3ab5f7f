add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh
         ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
# The outside builds use this build's compilers and flags, so that a sanitized library links.
set(flags ${CMAKE_C_FLAGS})
if(LANESORT_SANITIZE)
    string(APPEND flags " -fsanitize=address,undefined")
endif()
set_tests_properties(install PROPERTIES ENVIRONMENT
    "CMAKE=${CMAKE_COMMAND};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CFLAGS=${flags}")

add_test(NAME abi COMMAND ${CMAKE_C_COMPILER} -std=c11 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
         ${CMAKE_CURRENT_SOURCE_DIR}/abi.c)

add_test(NAME demo COMMAND demo)

if(TARGET sort_device)
    add_test(NAME example_sort_device COMMAND sort_device)
    set_tests_properties(example_sort_device PROPERTIES LABELS gpu PASS_REGULAR_EXPRESSION
        "row 0 [a-z ]+ 0\nrow 1 [a-z ]+ 99999\nrow 2 [a-z ]+ 99998\nrow 3 [a-z ]+ 99997\n")
endif()

add_library(stand_in_driver MODULE stand_in_driver.c)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME configure COMMAND Python3::Interpreter -B -m unittest test_configure
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(configure PROPERTIES ENVIRONMENT "CMAKE=${CMAKE_COMMAND};STAND_IN=${CMAKE_CURRENT_BINARY_DIR}")
