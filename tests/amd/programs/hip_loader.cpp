// A program that is not linked to HIP, and loads it privately as an interpreter would.

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <filesystem>

#include "amd/driver/control.hpp"
#include "programs/scenario.hpp"
#include "support.hpp"

namespace {

void* load(const char* library) {
    REQUIRE(dlsym(RTLD_DEFAULT, "hipInit") == nullptr);
    void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) std::fprintf(stderr, "%s\n", dlerror());
    REQUIRE(handle != nullptr);
    return handle;
}

template <class Find>
void launch_from_module(Find find) {
    const auto call = [&](const char* name, auto... arguments) {
        const auto function = reinterpret_cast<hipError_t (*)(decltype(arguments)...)>(find(name));
        REQUIRE(function != nullptr);
        check_status(function(arguments...), name);
    };
    int* value = nullptr;
    int one = 1;
    void* arguments[] = {&value, &one, &one};
    hipModule_t module = nullptr;
    hipFunction_t kernel = nullptr;
    stand_in::set_body("add", add_on_host);
    call("hipMalloc", &value, sizeof *value);
    call("hipMemset", value, 0, sizeof *value);
    call("hipModuleLoad", &module, code_object_path().c_str());
    call("hipModuleGetFunction", &kernel, module, "add");
    call("hipModuleLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, nullptr, arguments, nullptr);
    int result = 0;
    call("hipMemcpy", &result, value, sizeof result, hipMemcpyDeviceToHost);
    REQUIRE(result == 1);
}

void by_symbol(const Numbers& /*unused*/) {
    void* hip = load("libamdhip64.so");
    launch_from_module([&](const char* name) { return dlsym(hip, name); });
}

void by_address(const Numbers& /*unused*/) {
    using GetAddress = hipError_t (*)(const char*, void**, int version, uint64_t flags, void*);
    void* symbol = dlsym(load("libamdhip64.so"), "hipGetProcAddress");
    if (symbol == nullptr) skip("This HIP has no hipGetProcAddress.");
    launch_from_module([&](const char* name) {
        void* function = nullptr;
        CHECK(reinterpret_cast<GetAddress>(symbol)(name, &function, 603, 0, nullptr));
        return function;
    });
}

// HIP comes as the library's dependency.
void plugin(const Numbers& /*unused*/) {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    void* triple = dlsym(load((folder / "libhip_library.so").c_str()), "triple_in_library");
    REQUIRE(reinterpret_cast<int (*)(int)>(triple)(5) == 15);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"by_symbol", by_symbol}, {"by_address", by_address}, {"plugin", plugin}});
}
