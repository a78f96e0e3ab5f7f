# A thin front to CMake. Options go in CMAKE_FLAGS, as in: make CMAKE_FLAGS=-DLANESORT_CUDA_ARCHITECTURES=all
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
VENV ?= $(BUILD)/venv

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)
ctest = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error

.PHONY: all demo test test-python test-gpu bench wheel install clean everything
.NOTPARALLEL:

all:
	$(configure)
	$(compile) --target lanesort_products

demo: all
	$(compile) --target demo
	$(BUILD)/examples/demo

test: everything
	$(ctest) -LE gpu --parallel $(JOBS)
	$(MAKE) test-python
	@echo "Not run: the C library's tests that need a GPU. To run them, with nvcc and a GPU: make test-gpu"

test-python: $(VENV)/test-requirements.txt
	$(configure) -DLANESORT_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	$(compile) --target lanesort_python
	PYTHONPATH=$(abspath $(BUILD))/python $(VENV)/bin/python -m pytest $(PYTEST_FLAGS)

$(VENV)/test-requirements.txt: tests/python/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	cp $< $@

test-gpu: everything
	$(ctest) -L gpu

bench:
	$(configure) -DLANESORT_BENCH=ON -DLANESORT_PYTHON=ON
	$(compile) --target lanesort-bench lanesort_python lanesort_cli
	python3 bench/run.py measure --build $(BUILD) $(BENCH_FLAGS)

wheel:
	cmake/make_wheel.sh $(BUILD)/wheel

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	if [ -f $(BUILD)/CMakeCache.txt ] || [ -d $(BUILD)/wheel/tools ]; then rm -r $(BUILD); fi

everything:
	$(configure) -DLANESORT_TESTS=ON
	$(compile)
