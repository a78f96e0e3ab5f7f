# cmake -DSOURCE=FILE -DCOPY=FILE -P remove_barrier.cmake
# Copies a kernel file without its first __syncthreads().
set(barrier "__syncthreads();")
file(READ ${SOURCE} text)
string(FIND "${text}" "${barrier}" start)
if(start EQUAL -1)
    message(FATAL_ERROR "${SOURCE} has no barrier to remove")
endif()
string(LENGTH "${barrier}" length)
math(EXPR end "${start} + ${length}")
string(SUBSTRING "${text}" 0 ${start} before)
string(SUBSTRING "${text}" ${end} -1 after)
file(WRITE ${COPY} "${before}{}${after}")
