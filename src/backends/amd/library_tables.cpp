// The tables that are a size, and then one function for each operation.
#include <dlfcn.h>
#include <rocprofiler-sdk/fwd.h>

#include <algorithm>
#include <atomic>

#include "backends/amd/attach.hpp"
#include "backends/amd/code_objects.hpp"
#include "backends/amd/hip_binding.hpp"
#include "backends/amd/streams.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using runtime::Runtime;

struct Library {
    std::string_view name;
    Family family;
    Runtime runtime;
    rocprofiler_intercept_table_t table_type;
};

constexpr Library libraries[] = {
    {"hip", Family::hip_runtime, Runtime::hip, ROCPROFILER_HIP_RUNTIME_TABLE},
    {"hip_compiler", Family::hip_compiler, Runtime::hip, ROCPROFILER_HIP_COMPILER_TABLE},
    {"rccl", Family::rccl, Runtime::rccl, ROCPROFILER_RCCL_TABLE},
    {"rocdecode", Family::rocdecode, Runtime::rocdecode, ROCPROFILER_ROCDECODE_TABLE},
    {"rocjpeg", Family::rocjpeg, Runtime::rocjpeg, ROCPROFILER_ROCJPEG_TABLE},
};

std::span<void*> entries_of(void* table) {
    if (table == nullptr) throw Error("it handed over no table");
    constexpr std::size_t largest_table_bytes = 64 << 10;
    const std::size_t size_bytes = *static_cast<std::size_t*>(table);
    if (size_bytes <= sizeof size_bytes || size_bytes > largest_table_bytes ||
        size_bytes % sizeof(void*) != 0) {
        throw Error("its table has an unknown layout, with a size of " +
                    std::to_string(size_bytes) + " bytes");
    }
    return {static_cast<void**>(table) + 1, size_bytes / sizeof(void*) - 1};
}

// RCCL's first table lacked a function in the middle.
std::span<void*> entries_in_order(Family family, std::span<void*> entries) {
    constexpr std::size_t first_rccl_count = 36;
    constexpr std::size_t before_missing_function = 31;
    const bool is_first_rccl = family == Family::rccl && entries.size() == first_rccl_count;
    return is_first_rccl ? entries.first(before_missing_function) : entries;
}

}  // namespace

void install_hip_hooks() {
    install_stream_hooks();
    install_registration_hooks();
}

void attach_library(std::string_view name, void* table, std::uint64_t version) {
    const auto* const library = std::ranges::find(libraries, name, &Library::name);
    if (library == std::end(libraries)) throw Error("this version does not know that library");
    if (library->runtime == Runtime::hip && is_hip_bound()) return;
    const std::span<void*> entries = entries_in_order(library->family, entries_of(table));

    static std::array<std::atomic<void*>, family_count> attached{};
    void* before = nullptr;
    if (!attached[number(library->family)].compare_exchange_strong(before, table)) {
        if (before == table) return;
        throw Error("it is a second copy, and only the first is followed");
    }
    keep_loaded(table);
    if (library->runtime == Runtime::hip) install_hip_hooks();
    wrap_all(library->family, entries);
    if (const std::size_t known = functions_of(library->family).size(); entries.size() > known) {
        runtime::notify(records::Notice::Level::note,
                        "the last " + std::to_string(entries.size() - known) + " function(s) of '" +
                            std::string(name) + "' are newer than this warpwave, and not traced");
    }
    runtime::start_tools();
    runtime::announce({library->runtime, version, {{library->table_type, table}}});
}

void attach_roctx(std::span<void*> tables) {
    constexpr std::size_t table_count = 3;  // core, control and name
    if (tables.size() != table_count) throw Error("it did not hand over three tables");
    void* const module =
        dlopen((runtime::library_folder() + "/" + records::marker_module).c_str(), RTLD_NOW);
    void* const get_tables = module != nullptr ? dlsym(module, "warpwave_roctx_tables") : nullptr;
    if (get_tables == nullptr) throw Error(dlerror());

    // Ours lie one after the other.
    void* next = reinterpret_cast<void* (*)()>(get_tables)();
    std::array<std::pair<std::span<void*>, std::span<void*>>, table_count> ours_and_theirs;
    for (std::size_t index = 0; index < table_count; ++index) {
        const std::span<void*> ours = entries_of(next);
        ours_and_theirs[index] = {ours, entries_of(tables[index])};
        next = std::to_address(ours.end());
    }
    for (const auto& [ours, theirs] : ours_and_theirs) {
        std::copy_n(ours.begin(), std::min(ours.size(), theirs.size()), theirs.begin());
    }
}

}  // namespace warpwave::amd
