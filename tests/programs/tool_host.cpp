// A program that links the tool API and has the probe tool built in.
//
// tool_host [open=LIBRARY | force=LIBRARY | call]...
#include <CL/cl.h>
#include <dlfcn.h>
#include <rocprofiler-sdk/registration.h>

#include "programs/scenario.hpp"

namespace {

void take_step(const std::string& step) {
    if (step == "call") {
        cl_uint count = 0;
        CHECK(clGetPlatformIDs(0, nullptr, &count));
        std::printf("called\n");
        return;
    }
    void* library = dlopen(step.substr(step.find('=') + 1).c_str(), RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library != nullptr);
    if (step.starts_with("open=")) return;
    CHECK(rocprofiler_force_configure(
        reinterpret_cast<rocprofiler_configure_func_t>(dlsym(library, "rocprofiler_configure"))));
    CHECK(dlclose(library));
}

}  // namespace

int main(int argc, char** argv) {
    std::printf("main\n");
    for (int index = 1; index < argc; ++index) take_step(argv[index]);
}
