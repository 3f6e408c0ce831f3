// Loads the OpenCL loader, counts the platforms and unloads it, twice.
#include <CL/cl.h>
#include <dlfcn.h>

#include "programs/scenario.hpp"

int main() {
    for (int round = 0; round < 2; ++round) {
        void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
        REQUIRE(loader != nullptr);
        const auto get_platforms =
            reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(loader, "clGetPlatformIDs"));
        cl_uint count = 0;
        CHECK(get_platforms(0, nullptr, &count));
        CHECK(dlclose(loader));
    }
}
