# A thin front to CMake. Options go in CMAKE_FLAGS, as in: make CMAKE_FLAGS=-DLANESORT_CUDA_ARCHITECTURES=all
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)
ctest = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error

.PHONY: all demo test test-gpu bench install clean everything
.NOTPARALLEL:

all:
	$(configure)
	$(compile) --target lanesort_products

demo: all
	$(compile) --target demo
	$(BUILD)/examples/demo

test: everything
	$(ctest) -LE gpu --parallel $(JOBS)

test-gpu: everything
	$(ctest) -L gpu

bench:
	$(configure) -DLANESORT_BENCH=ON
	$(compile) --target lanesort-bench
	$(BUILD)/lanesort-bench $(BENCH_FLAGS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	if [ -f $(BUILD)/CMakeCache.txt ]; then rm -r $(BUILD); fi

everything:
	$(configure) -DLANESORT_TESTS=ON
	$(compile)
