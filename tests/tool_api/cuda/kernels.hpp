#pragma once

// For cudaLaunchKernel. They are apart because nvcc does not take the tests' C++20.

// (int* counter)
extern const void* const increment_kernel;

// (int* counter or null, Flags*) counts, arrives, and runs until the flags are open.
extern const void* const wait_kernel;

struct Flags {
    int is_open;
    int arrivals;
};
