// AMD's runtimes prefer a rocprofiler_set_api_table that is loaded already, as this one is wherever
// there is a tool. It passes their tables on to the AMD module.
#include <dlfcn.h>

#include <cstdint>

#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

using namespace warpwave;

extern "C" int rocprofiler_set_api_table(const char* name, std::uint64_t version,
                                         std::uint64_t instance, void** tables,
                                         std::uint64_t table_count) {
    void* function = nullptr;
    runtime::guarded([&] {
        const std::string path = runtime::library_folder() + "/" + records::amd_module;
        void* const module = dlopen(path.c_str(), RTLD_NOW);
        if (module != nullptr) function = dlsym(module, "rocprofiler_set_api_table");
        if (function != nullptr) return;
        runtime::warn(std::string("AMD's runtimes are not traced: ") + dlerror());
    });
    if (function == nullptr) return 1;
    return reinterpret_cast<decltype(&rocprofiler_set_api_table)>(function)(name, version, instance,
                                                                            tables, table_count);
}
