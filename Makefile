.PHONY: all demo test lint bench clean

all:
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default

demo:
	tools/install-packages
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset product
	tools/demo

test:
	tools/install-packages test
	tools/install-conda-rocm
	tools/install-readers
	$(MAKE) all
	ctest --preset default --parallel $$(nproc)
	@if nvidia-smi -L >/dev/null 2>&1 && [ -e build/tests/bin/cuda_work ]; then tests/gpu/run; \
	else echo "Not run: tests/gpu/run, which needs an NVIDIA GPU and a build with CUDA."; fi

lint:
	tools/install-packages lint
	cmake --preset default $(CMAKE_FLAGS)
	tools/lint

bench: all
	python3 bench/run.py
	python3 bench/export.py

clean:
	rm -rf build build-sanitize
