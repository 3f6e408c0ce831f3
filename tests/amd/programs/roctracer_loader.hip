// Opens libroctracer64 by its path, as Triton does: before HIP starts, or with `late` after that.

#include <dlfcn.h>
#include <roctracer/roctracer_hip.h>

#include "hip_support.hpp"

#define CALL(function, ...) \
    reinterpret_cast<decltype(&function)>(dlsym(library, #function))(__VA_ARGS__)

int main(int argc, char** argv) {
    if (argc > 2) device_zeros(1);
    void* const library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library != nullptr);
    roctracer_properties_t properties{};
    properties.buffer_size = 4096;
    properties.buffer_callback_fun = [](const char* begin, const char* end, void*) {
        for (; begin != end; begin += sizeof(roctracer_record_t)) {
            const auto& record = *reinterpret_cast<const roctracer_record_t*>(begin);
            std::printf("%s\n", record.domain == ACTIVITY_DOMAIN_HIP_OPS ? record.kernel_name
                                                                         : hip_api_name(record.op));
        }
    };
    CHECK(CALL(roctracer_open_pool, &properties));
    if (CALL(roctracer_enable_domain_activity, ACTIVITY_DOMAIN_HIP_OPS) != 0) {
        std::puts(CALL(roctracer_error_string));
        return 3;
    }
    CHECK(CALL(roctracer_enable_op_activity, ACTIVITY_DOMAIN_HIP_API, HIP_API_ID_hipLaunchKernel));
    slow<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
    CHECK(CALL(roctracer_close_pool));
    CHECK(dlclose(library));
    CHECK(hipDeviceSynchronize());
}
