// A shared library with a kernel of its own.

#include <hip/hip_runtime.h>

#include "amd/driver/control.hpp"
#include "programs/scenario.hpp"

namespace library {

template <int factor>
__global__ void scale(int* value) {
    *value *= factor;
}

}  // namespace library

extern "C" int triple_in_library(int value) {
    stand_in::set_body(
        "_ZN7library5scaleILi3EEEvPi", +[](int* on_host) { *on_host *= 3; });
    int* shared = nullptr;
    CHECK(hipHostMalloc(&shared, sizeof value));
    *shared = value;
    library::scale<3><<<1, 1>>>(shared);
    CHECK(hipDeviceSynchronize());
    value = *shared;
    CHECK(hipHostFree(shared));
    return value;
}
