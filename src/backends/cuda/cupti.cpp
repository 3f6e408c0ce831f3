#include "backends/cuda/cupti.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::cuda {
namespace {

// The record layouts that we read are those of these versions. Up to CUDA 12, CUPTI counted its
// API versions from 1.
constexpr std::uint32_t api_of_cuda_12 = 18;
constexpr std::uint32_t api_of_cuda_14 = 140'000;

std::string loaded_copy() {
    for (const std::string& path : loaded_libraries()) {
        if (file_name(path).starts_with("libcupti")) return path;
    }
    return "";
}

std::vector<std::string> usual_places() {
    std::vector<std::string> folders{""};
    for (const std::string& root :
         {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
          std::string("/usr/local/cuda"), std::string(WARPWAVE_CUDA_ROOT)}) {
        if (root.empty()) continue;
        folders.push_back(root + "/lib64/");
        folders.push_back(root + "/extras/CUPTI/lib64/");
    }
    std::vector<std::string> places;
    for (const std::string& folder : folders) {
        places.push_back(folder + "libcupti.so.13");
        places.push_back(folder + "libcupti.so.12");
    }
    return places;
}

void* open_library() {
    std::string chosen = loaded_copy();
    if (chosen.empty()) chosen = environment_variable(cupti_variable);
    if (!chosen.empty()) {
        if (void* library = dlopen(chosen.c_str(), RTLD_NOW)) return library;
        throw Error(std::string("cannot load CUPTI: ") + dlerror());
    }
    for (const std::string& place : usual_places()) {
        if (void* library = dlopen(place.c_str(), RTLD_NOW)) return library;
    }
    dlerror();
    throw Error(std::string("CUPTI was not found; install it with the CUDA toolkit, or set ") +
                cupti_variable + " to the path of libcupti.so.12 or .13");
}

std::string path_of(void* library) {
    const link_map* map = nullptr;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "CUPTI";
}

template <typename Function>
void look_up(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function != nullptr) return;
    throw Error("'" + path_of(library) + "' is not a usable CUPTI: it lacks " + name);
}

void check_version(void* library) {
    decltype(&cuptiGetVersion) get_version = nullptr;
    look_up(library, "cuptiGetVersion", get_version);
    std::uint32_t version = 0;
    get_version(&version);
    if (version >= api_of_cuda_12 && version < api_of_cuda_14) return;
    throw Error("'" + path_of(library) + "' has CUPTI API version " + std::to_string(version) +
                ", and this warpwave needs the CUPTI of CUDA 12 or 13");
}

void* fill_functions() {
    void* library = open_library();
    check_version(library);
#define LOOK_UP(name) look_up(library, #name, cupti.name);
    WARPWAVE_CUPTI_FUNCTIONS(LOOK_UP)
    return library;
}

}  // namespace

void* load_cupti() {
    static void* const library = fill_functions();
    return library;
}

void use_boot_time() {
    static const CUptiResult result = cupti.cuptiActivityRegisterTimestampCallback(boottime_ns);
    check(result, "take our clock");
}

void check(CUptiResult result, const char* action) {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an unknown error";
    cupti.cuptiGetResultString(result, &name);
    const bool is_taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    throw Error("'" + library_holding(reinterpret_cast<void*>(cupti.cuptiSubscribe)) +
                "' could not " + action + " (" + name + "); " +
                (is_taken ? "another profiler is using it"
                          : "check that it is as new as the GPU and no newer than the driver"));
}

}  // namespace warpwave::cuda
