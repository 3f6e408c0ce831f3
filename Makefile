.PHONY: all demo packages test test-packages sanitize soak fuzz lint bench bench-gpu clean

all:
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default

demo:
	tools/install-packages
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset product
	tools/demo

packages:
	tools/install-packages packages
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset product
	cpack --config build/CPackConfig.cmake -B build/packages

test:
	tools/install-packages test
	tools/install-conda-rocm
	tools/install-readers
	$(MAKE) all
	ctest --preset default --parallel $$(nproc)
	@if nvidia-smi -L >/dev/null 2>&1 && [ -e build/tests/bin/cuda_work ]; then tests/gpu/run; \
	else echo "Not run: tests/gpu/run, which needs an NVIDIA GPU and a build with CUDA."; fi

test-packages: packages
	/usr/bin/python3 -m pytest tests/packages

sanitize: all
	CMAKE_FLAGS="$(CMAKE_FLAGS)" tools/sanitize address
	CMAKE_FLAGS="$(CMAKE_FLAGS)" tools/sanitize thread

soak: all
	TEST_SOAK=1 /usr/bin/python3 -m pytest -rP \
	    tests/e2e/test_live_on_opencl.py tests/e2e/test_stress.py tests/e2e/test_survival.py

fuzz:
	tools/install-packages fuzz
	tools/fuzz

lint:
	tools/install-packages lint
	cmake --preset lint $(CMAKE_FLAGS)
	tools/lint

bench:
	tools/install-packages bench
	$(MAKE) all
	status=0; for name in tracing run live export answers; do \
	    python3 bench/$$name.py || status=1; done; exit $$status

bench-gpu: all
	python3 bench/gpu.py

clean:
	rm -rf build build-address build-thread build-fuzzer
