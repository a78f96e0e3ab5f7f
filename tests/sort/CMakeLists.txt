# Cases, and the means to check one.
add_library(sort_cases STATIC case.cpp draw.cpp oracle.cpp patterns.cpp trial.cpp)
target_link_libraries(sort_cases PUBLIC harness)
set_source_files_properties(oracle.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_library(sort_runner OBJECT contract_cases.cpp suites.cpp)
target_link_libraries(sort_runner PUBLIC sort_cases runner)

add_case_programs(sort sort_runner)
add_emulated_test(sort array --target tiny --suite array)
add_emulated_test(sort layouts --target tiny --suite rows,axis,segments,tiny_segments)
add_emulated_test(sort others --target tiny --suite deep,bitonic,radix,staged,contract)
add_emulated_test(sort chunks --target tiny --suite chunks)
add_emulated_test(sort long_rows --target tiny --suite wide,wide_segments,counting,large_tiles,clusters)
add_emulated_test(sort 64k --target 64k)
add_emulated_test(sort other_rows --target 99k,163k --cases 8)
add_emulated_test(sort 227k --target 227k)
