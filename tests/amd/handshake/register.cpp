// Stands in for rocprofiler-register, which no distribution has, and finds a profiler as it does.
#include "register.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace {

enum Status { taken = 0, no_tools = 1, busy = 2, refused = 6 };

using SetTable = int(const char*, uint64_t, uint64_t, void**, uint64_t);

SetTable* find_profiler() {
    const char* library = std::getenv("ROCPROFILER_REGISTER_LIBRARY");
    if (library == nullptr && std::getenv("ROCP_TOOL_LIBRARIES") == nullptr &&
        dlsym(RTLD_DEFAULT, "rocprofiler_configure") == nullptr) {
        return nullptr;
    }
    void* function = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
    if (function == nullptr) {
        if (library == nullptr) library = "librocprofiler-sdk.so";
        function = dlsym(dlopen(library, RTLD_GLOBAL | RTLD_LAZY), "rocprofiler_set_api_table");
    }
    if (function == nullptr) {
        std::fprintf(stderr, "%s does not take tables\n", library);
        std::abort();
    }
    return reinterpret_cast<SetTable*>(function);
}

}  // namespace

int rocprofiler_register_library_api_table(const char* name, uint32_t (* /*import*/)(),
                                           uint32_t version, void** tables, uint64_t table_count,
                                           uint64_t* /*id*/) {
    static std::atomic<bool> is_busy{false};
    static std::map<std::string, uint64_t> instances;
    if (is_busy.exchange(true)) return busy;
    Status status = no_tools;
    if (SetTable* const set_table = find_profiler()) {
        const int error = set_table(name, version, instances[name]++, tables, table_count);
        status = error == 0 ? taken : refused;
    }
    is_busy = false;
    return status;
}
