#include "backends/amd/hip_binding.hpp"

#include <dlfcn.h>
#include <rocprofiler-sdk/fwd.h>

#include <map>
#include <mutex>

#include "backends/amd/attach.hpp"
#include "backends/amd/loaded_object.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

constexpr std::array hip_families{Family::hip_runtime, Family::hip_compiler};

// Something in the library that is bound.
std::atomic<const void*> bound_library{nullptr};

// HIP 6 changed the struct of device properties, and left the plain names to older programs.
std::string_view function_name(std::string_view symbol) {
    if (symbol == "hipGetDeviceProperties") return "hipGetDevicePropertiesR0000";
    if (symbol == "hipChooseDevice") return "hipChooseDeviceR0000";
    if (symbol == "hipChooseDeviceR0600") return "hipChooseDevice";
    if (!symbol.starts_with("_Z")) return symbol;
    // A few have C++ linkage: a length, the name, and the types.
    const std::size_t start = std::min(symbol.find_first_not_of("0123456789", 2), symbol.size());
    return symbol.substr(start, std::atoi(std::string(symbol.substr(2, start - 2)).c_str()));
}

struct Export {
    Elf64_Sym* symbol;
    std::uint64_t address;
    const Function* function;

    std::uint64_t entry() const { return reinterpret_cast<std::uintptr_t>(function->entry); }
};
using Exports = std::map<std::string_view, Export>;  // by symbol

Exports find_exports(const LoadedObject& hip) {
    std::map<std::string_view, const Function*> functions;
    for (const Family family : hip_families) {
        for (const Function& function : functions_of(family)) functions[function.name] = &function;
    }
    Exports exports;
    for (Elf64_Sym& symbol : hip.symbols()) {
        if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
        const auto known = functions.find(function_name(hip.name_of(symbol)));
        if (known == functions.end()) continue;
        exports[hip.name_of(symbol)] = {&symbol, hip.base() + symbol.st_value, known->second};
    }
    return exports;
}

void fill_tables(const Exports& exports) {
    install_hip_hooks();
    for (const auto& [name, exported] : exports) {
        const Function& function = *exported.function;
        HipTable& table = bound_hip_tables[number(function.family)];
        void*& entry = table.entries[function.operation];
        entry = reinterpret_cast<void*>(exported.address);  // NOLINT(performance-no-int-to-ptr)
        wrap(function.family, function.operation, entry);
        table.size_bytes = std::max(table.size_bytes, (function.operation + 2U) * sizeof(void*));
    }
}

// HIP's calls of itself are not the program's. Those that it has yet to look up are settled now.
void keep_own_calls(const LoadedObject& hip, const Exports& exports) {
    for (const auto& [symbol, place] : hip.references()) {
        const auto exported = exports.find(hip.name_of(*symbol));
        if (exported == exports.end()) continue;
        const auto first =
            reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, exported->first.data()));
        const std::uint64_t address = first != 0 ? first : exported->second.address;
        if (*place != address) hip.overwrite(place, address);
    }
    dlerror();
}

// References that lead to someone else's replacement stay: that will call us in turn.
void redirect_references(const LoadedObject& object, const Exports& exports) {
    for (const auto& [symbol, place] : object.references()) {
        if (symbol->st_shndx != SHN_UNDEF) continue;
        const auto exported = exports.find(object.name_of(*symbol));
        if (exported == exports.end() || *place != exported->second.address) continue;
        object.overwrite(place, exported->second.entry());
    }
}

void bind(const LoadedObject& hip, const std::vector<LoadedObject>& objects) {
    keep_loaded(hip.symbols().data());
    const Exports exports = find_exports(hip);
    fill_tables(exports);
    keep_own_calls(hip, exports);
    // This serves every later lookup: lazy binding, libraries yet to be loaded, and dlsym.
    for (const auto& [name, exported] : exports) {
        hip.overwrite(&exported.symbol->st_value, exported.entry() - hip.base());
    }
    for (const LoadedObject& object : objects) redirect_references(object, exports);
}

}  // namespace

bool bind_loaded_hip() {
    const std::vector<LoadedObject> objects = LoadedObject::all();
    bool has_bound = false;
    for (const LoadedObject& object : objects) {
        if (!object.is_named(records::hip_library_stem)) continue;
        if (object.needs("librocprofiler-register")) continue;  // it will hand over its tables
        const void* before = nullptr;
        if (bound_library.compare_exchange_strong(before, object.symbols().data())) {
            bind(object, objects);
            has_bound = true;
        } else if (!object.holds(before)) {
            runtime::initialize();
            runtime::warn("the program has a second copy of HIP, whose calls are not traced: " +
                          std::string(object.path()));
        }
    }
    return has_bound;
}

bool is_hip_bound() { return bound_library != nullptr; }

void announce_bound_hip() noexcept {
    runtime::guarded([] {
        prepare_for_first_use();
        [[maybe_unused]] static const bool is_defined = [] {
            for (const Family family : hip_families) {
                define_operations(family, functions_of(family).size());
            }
            return true;
        }();
        first_use_of_bound_hip.announce([] {
            auto& [runtime_table, compiler_table] = bound_hip_tables;
            return runtime::StartedRuntime{runtime::Runtime::hip,
                                           version_of_library(bound_library),
                                           {{ROCPROFILER_HIP_COMPILER_TABLE, &compiler_table},
                                            {ROCPROFILER_HIP_RUNTIME_TABLE, &runtime_table}}};
        });
    });
}

}  // namespace warpwave::amd
