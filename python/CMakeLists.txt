# The extension module. It is built into python/lanesort/ beside links to the package's sources, so that
# PYTHONPATH=BUILD/python imports the package without installing it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/lanesort)
add_library(lanesort_python MODULE
    extension/call.c extension/exchange.c extension/filter.c extension/info.c extension/kth.c extension/layout.c
    extension/lexsort.c extension/module.c extension/results.c extension/run.c extension/sort.c extension/top_k.c
    extension/unique.c extension/view.c extension/xla/frame.c extension/xla/operations.c)
target_compile_definitions(lanesort_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(lanesort_python PRIVATE lanesort::lanesort_static Python::Module m lanesort_warnings)
# The library's symbols stay private, so that another copy of it in the process cannot replace them.
target_link_options(lanesort_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(lanesort_python PROPERTIES
    OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package} C_VISIBILITY_PRESET hidden)

if(NOT SKBUILD)
    set(sources ${CMAKE_CURRENT_SOURCE_DIR}/lanesort)
    file(GLOB_RECURSE old_links ${package}/*.py)
    if(old_links)
        file(REMOVE ${old_links})
    endif()
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${sources} ${sources}/*.py)
    foreach(file IN LISTS files)
        cmake_path(GET file PARENT_PATH folder)
        file(MAKE_DIRECTORY ${package}/${folder})
        file(CREATE_LINK ${sources}/${file} ${package}/${file} SYMBOLIC)
    endforeach()
endif()
