// A libOpenCL.so.1 for machines whose own loader ignores OPENCL_LAYERS, as the CUDA toolkit's does.
// It puts our layer in front of that loader, which still finds and orders the platforms.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "base/error.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"

namespace warpwave::opencl {
namespace {

template <typename Function>
void look_up(void* library, const char* name, Function& function) {
    function = library != nullptr ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
}

void* load(const std::string& path) {
    void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) print_message("cannot load '" + path + "' for OpenCL tracing");
    return library;
}

const cl_icd_dispatch* connect() {
    const ErrnoGuard errno_guard;
    static cl_icd_dispatch loader_table{};
    void* loader = load(environment_variable(records::opencl_loader_variable));
#define CORE(id, name, ...) look_up(loader, #name, loader_table.name);
#define EXTENSION(id, name)
#include "backends/opencl/functions.inc"
#undef CORE

    const auto layers = split(environment_variable(records::opencl_layers_variable), ':');
    pfn_clInitLayer init_layer = nullptr;
    if (!layers.empty()) look_up(load(layers.front()), "clInitLayer", init_layer);
    const cl_icd_dispatch* layer_table = nullptr;
    cl_uint entries = sizeof loader_table / sizeof(void*);
    const bool layered = init_layer != nullptr &&
                         init_layer(entries, &loader_table, &entries, &layer_table) == CL_SUCCESS;
    return layered ? layer_table : &loader_table;
}

const cl_icd_dispatch& table() {
    static const cl_icd_dispatch* const connected = connect();
    return *connected;
}

// What a function gives if the real loader lacks it.
template <typename Result>
Result unavailable() {
    if constexpr (std::is_same_v<Result, cl_int>) return CL_INVALID_OPERATION;
    return Result();
}

}  // namespace
}  // namespace warpwave::opencl

// NOLINTBEGIN(bugprone-macro-parentheses): the macro's arguments are parts of a declaration
#define CORE(id, name, Result, parameters, arguments)                            \
    extern "C" Result name parameters {                                          \
        const auto function = warpwave::opencl::table().name;                    \
        if (function == nullptr) return warpwave::opencl::unavailable<Result>(); \
        return function arguments;                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "backends/opencl/functions.inc"
