# The library in two halves, so that tests can swap the second for an emulator:
#   lanesort_objects   everything but the binding of src/gpu/runtime/driver.h
#   lanesort_driver    that binding and the kernels
# and the two products, lanesort::lanesort and lanesort::lanesort_static.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/api/*.c src/core/*.c src/chunks/*.c src/gpu/*.c)
file(GLOB cuda_binding CONFIGURE_DEPENDS src/gpu/runtime/cuda/*.c)
list(REMOVE_ITEM core_sources ${cuda_binding} ${PROJECT_SOURCE_DIR}/src/gpu/runtime/absent.c)
add_library(lanesort_objects OBJECT ${core_sources})

# all_params.h declares the parameter struct of every kernel.
file(GLOB_RECURSE all_params CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/gpu/*params.h)
list(TRANSFORM all_params REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN all_params "" all_params)
file(CONFIGURE OUTPUT generated/all_params.h CONTENT "${all_params}")
set_property(SOURCE src/gpu/gpu.c PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

if(LANESORT_HAS_CUDA)
    add_library(lanesort_driver OBJECT ${cuda_binding})
    string(REGEX MATCH "(.+)\\.(.+)" _ ${LANESORT_OLDEST_DRIVER})
    math(EXPR oldest "1000 * ${CMAKE_MATCH_1} + 10 * ${CMAKE_MATCH_2}")
    target_compile_definitions(lanesort_driver PRIVATE LANESORT_TARGETS="${target_names}" OLDEST_DRIVER=${oldest})
    target_include_directories(lanesort_driver SYSTEM PRIVATE ${LANESORT_CUDA_INCLUDE})
    target_link_libraries(lanesort_driver PUBLIC ${CMAKE_DL_LIBS})
else()
    add_library(lanesort_driver OBJECT src/gpu/runtime/absent.c)
endif()

foreach(half lanesort_objects lanesort_driver)
    set_target_properties(${half} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_include_directories(${half} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${half} PUBLIC Threads::Threads PRIVATE lanesort_warnings)
endforeach()
set(all_objects $<TARGET_OBJECTS:lanesort_objects> $<TARGET_OBJECTS:lanesort_driver>)

add_library(lanesort_shared SHARED ${all_objects})
set_target_properties(lanesort_shared PROPERTIES
    EXPORT_NAME lanesort VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
# nodelete: the driver keeps pointers into the embedded kernels for as long as the process lives.
target_link_options(lanesort_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:-z,nodelete)

# Visibility does not apply inside an archive, so link its objects into one and make the hidden symbols local.
set(prelinked ${PROJECT_BINARY_DIR}/lanesort_prelinked.o)
add_custom_command(
    OUTPUT ${prelinked}
    COMMAND ${CMAKE_LINKER} -r ${all_objects} -o ${prelinked}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${prelinked}
    DEPENDS lanesort_objects lanesort_driver ${all_objects}
    COMMENT "Prelinking the static library"
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(lanesort_static STATIC ${prelinked})

foreach(product lanesort_shared lanesort_static)
    set_target_properties(${product} PROPERTIES OUTPUT_NAME lanesort LINKER_LANGUAGE C)
    target_include_directories(${product} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${product} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
add_library(lanesort::lanesort ALIAS lanesort_shared)
add_library(lanesort::lanesort_static ALIAS lanesort_static)

if(LANESORT_HAS_CUDA AND SKBUILD)
    # A wheel holds the library twice, in the extension and in the command, so they share the kernels.
    add_library(lanesort_kernels SHARED ${LANESORT_KERNEL_IMAGES})
    target_compile_definitions(lanesort_kernels PRIVATE EXPORT_IMAGES)
    target_link_libraries(lanesort_static INTERFACE lanesort_kernels)
elseif(LANESORT_HAS_CUDA)
    target_sources(lanesort_driver PRIVATE ${LANESORT_KERNEL_IMAGES})
endif()
