#include "sdk/discovery.hpp"

#include <dlfcn.h>

#include <string>

#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"

// A linker exports a program's own definition only if one of its libraries refers to the symbol.
#pragma weak rocprofiler_configure

namespace warpwave::sdk {
namespace {

using Functions = std::vector<rocprofiler_configure_func_t>;

bool add_function(void* library, Functions& found) {
    void* const function = dlsym(library, "rocprofiler_configure");
    if (function != nullptr) found.push_back(reinterpret_cast<Functions::value_type>(function));
    return function != nullptr;
}

void add_listed(Functions& found) {
    const std::string variable = records::tool_libraries_variable;
    for (const std::string& path : split(environment_variable(variable.c_str()), ':')) {
        void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (library == nullptr) {
            runtime::warn("a tool of " + variable + " is skipped: " + dlerror());
        } else if (!add_function(library, found)) {
            runtime::warn(std::string("'").append(path).append("' of ").append(variable).append(
                " is skipped: it has no rocprofiler_configure"));
        }
    }
}

void add_loaded(Functions& found) {
    for (const std::string& path : loaded_libraries()) {
        void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library != nullptr && !add_function(library, found)) dlclose(library);
    }
}

}  // namespace

Functions discover_tools() {
    Functions found;
    add_listed(found);
    if (!add_function(RTLD_DEFAULT, found) && &rocprofiler_configure != nullptr) {
        found.push_back(rocprofiler_configure);
    }
    add_loaded(found);
    dlerror();
    return found;
}

}  // namespace warpwave::sdk
