foreach(name assertions cards chunks counting far refusals launches rows slices tuning wide workspace)
    add_doctest(${name} ${name}_test.cpp sort_cases lanesort_objects emulator)
endforeach()
add_doctest(real_sizes real_sizes_test.cpp top_k_cases lanesort_objects emulator)
