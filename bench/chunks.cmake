add_executable(lanesort-bench-chunks chunks.c)
set_target_properties(lanesort-bench-chunks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lanesort-bench-chunks PRIVATE lanesort_objects lanesort_driver lanesort_warnings)
