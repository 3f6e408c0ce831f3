#include "sdk/opencl_check.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::sdk {
namespace {

// Loaders and drivers have this function. A library that only uses OpenCL gives its loader's.
void* look_up_function(const std::string& loaded_library) {
    void* const library = dlopen(loaded_library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    void* const function =
        library != nullptr ? dlsym(library, "clGetExtensionFunctionAddress") : nullptr;
    if (library != nullptr) dlclose(library);
    dlerror();
    return function;
}

bool has_loaded_a_driver(const void* function_of_loader) {
    return std::ranges::any_of(loaded_libraries(), [&](const std::string& path) {
        const void* const function = look_up_function(path);
        return function != nullptr && function != function_of_loader;
    });
}

}  // namespace

void check_opencl_loader() {
    const void* const function = look_up_function("libOpenCL.so.1");
    if (function == nullptr) return;
    const std::string loader = library_holding(function);
    const bool has_our_layer =
        environment_variable("OPENCL_LAYERS").find(records::opencl_module) != std::string::npos;
    if (records::ignores_opencl_layers(loader)) {
        runtime::warn("tools will not see OpenCL, because '" + loader +
                      "' ignores OPENCL_LAYERS; use ocl-icd, or run the program under warpwave");
    } else if (!has_our_layer && has_loaded_a_driver(function)) {
        runtime::warn(std::string("tools will not see OpenCL, which started before ") +
                      records::tool_library + " was loaded; link or preload that library");
    }
}

}  // namespace warpwave::sdk
