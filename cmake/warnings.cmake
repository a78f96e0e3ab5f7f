# Link lanesort_warnings privately into every target of the project.
add_library(lanesort_warnings INTERFACE)
target_compile_options(lanesort_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wundef;-Wvla;-Wformat=2>"
    "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${LANESORT_WERROR}>>:-Werror>")
