foreach(name assertions cards chunks counting far refusals launches rows slices tuning wide workspace)
    add_doctest(${name} ${name}_test.cpp sort_cases lanesort_objects emulator)
endforeach()
