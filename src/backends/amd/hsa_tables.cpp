// Takes HSA's tables when it starts, and lets go when it shuts down.
#include <dlfcn.h>
#include <rocprofiler-sdk/fwd.h>

#include <atomic>
#include <mutex>

#include "backends/amd/agents.hpp"
#include "backends/amd/attach.hpp"
#include "backends/amd/code_objects.hpp"
#include "backends/amd/completions.hpp"
#include "backends/amd/device_memory.hpp"
#include "backends/amd/held_runs.hpp"
#include "backends/amd/hsa.hpp"
#include "backends/amd/hsa_layouts.hpp"
#include "backends/amd/loaded_object.hpp"
#include "backends/amd/meter.hpp"
#include "backends/amd/ring_room.hpp"
#include "backends/amd/rocr_sampling.hpp"
#include "backends/amd/sampler.hpp"
#include "backends/amd/topology.hpp"
#include "base/immortal.hpp"
#include "base/process.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

// One thread at a time starts or ends our use of HSA. ROCr's own lock is taken under it only while
// HSA is running, as whoever starts HSA holds that one and then needs this.
std::recursive_mutex& life_mutex() { return immortal<std::recursive_mutex>(); }

// HSA's own count of hsa_init calls, from the one that gave us the tables.
std::atomic<int> references{0};
void** core_entries = nullptr;
std::atomic<bool> was_offered{false};

hsa_status_t initialize() {
    runtime::guarded(look_for_opencl);
    std::unique_lock lock(life_mutex());
    if (references == 0) {
        lock.unlock();
        return HSA_CORE(hsa_init)();  // which attaches it again
    }
    const hsa_status_t status = HSA_CORE(hsa_init)();
    if (status == HSA_STATUS_SUCCESS) ++references;
    return status;
}

bool is_running(auto get_system_info) {
    return query<std::uint16_t>(get_system_info, HSA_SYSTEM_INFO_VERSION_MAJOR) != 0;
}

// Our count is short if a second thread was already inside hsa_init when we attached.
hsa_status_t shut_down() {
    const std::lock_guard lock(life_mutex());
    if (references == 0 || --references > 0) return HSA_CORE(hsa_shut_down)();
    runtime::guarded([] {
        if (HeldRuns::any_in_flight()) await_work(false);  // they are late because of us
        end_sampling();
        report_all_unloads();
        tell_meters(HsaStage::down);
        pause_completions();
    });
    // Another thread may start HSA again at once, but not before it has restored its tables.
    const std::atomic_ref entry(core_entries[ROCPROFILER_HSA_CORE_API_ID_hsa_shut_down]);
    const void* const entry_before = entry;
    const hsa_status_t status = HSA_CORE(hsa_shut_down)();
    const bool has_shut_down = !is_running(HSA_CORE(hsa_system_get_info)) || entry != entry_before;
    if (!has_shut_down) ++references;
    if (has_shut_down) ++hsa_life;
    runtime::guarded([has_shut_down] {
        resume_completions(has_shut_down);
        if (!has_shut_down) return tell_meters(HsaStage::running);
        forget_device_memory();
        forget_executables();
        forget_agents();
    });
    return status;
}

void install_hooks() {
    HSA_CORE(hsa_init).hook(initialize);
    HSA_CORE(hsa_shut_down).hook(shut_down);
    install_allocation_hooks();
    install_copy_hooks();
    install_device_memory_hooks();
    install_executable_hooks();
    install_queue_hooks();
    install_signal_hooks();
}

// Functions newer than our tables that make queues or copies, whose work we would miss silently.
template <std::size_t index>
void warn_when_used(std::span<void*> entries, const char* name) {
    using Word = std::uint64_t;
    static Word (*real)(Word, Word, Word, Word, Word, Word, Word) = nullptr;
    static const char* const function_name = name;
    if (index >= entries.size() || entries[index] == nullptr) return;
    real = reinterpret_cast<decltype(real)>(entries[index]);
    entries[index] =
        reinterpret_cast<void*>(+[](Word a, Word b, Word c, Word d, Word e, Word f, Word g) {
            runtime::guarded([] {
                runtime::warn(std::string("work that comes from ") + function_name +
                              " is not traced: that function is newer than this warpwave");
            });
            return real(a, b, c, d, e, f, g);
        });
}

void wrap_tables(const HsaTables& tables) {
    wrap_all(Family::hsa_core, tables.core);
    wrap_all(Family::hsa_image_ext, tables.image);
    wrap_all(Family::hsa_finalize_ext, tables.finalizer);
    define_operations(Family::hsa_amd_ext, functions_of(Family::hsa_amd_ext).size());
    for (std::size_t index = 0; index < tables.amd_operations.size(); ++index) {
        wrap(Family::hsa_amd_ext, tables.amd_operations[index], tables.amd[index]);
    }
    warn_when_used<76>(tables.amd, "hsa_amd_counted_queue_acquire");
    warn_when_used<78>(tables.amd, "hsa_amd_memory_async_batch_copy");
    warn_when_used<86>(tables.amd, "hsa_amd_queue_create");
    install_scratch_callbacks(tables.tools);
    use_sampling_table(tables.pc_sampling);
}

}  // namespace

void attach_hsa(void* table, std::uint64_t version) {
    was_offered = true;
    if (references > 0) return;
    const HsaTables tables = read_hsa_tables(table);
    std::unique_lock lock(life_mutex());
    references = 1;
    core_entries = tables.core.data();
    must_keep_rings_from_filling = tables.is_rocm_5;
    keep_loaded(tables.core.front());
    if (version == 0) version = version_of_library(tables.core.front());
    look_for_opencl();
    define_topology_agents();
    install_hooks();
    wrap_tables(tables);
    tell_meters(HsaStage::attaching);
    lock.unlock();
    // Under OpenCL they start a little later, when its other devices can be listed too.
    if (!is_called_by_opencl()) runtime::start_tools();
    static std::atomic<std::uint64_t> instance{0};
    runtime::announce(
        {runtime::Runtime::hsa, version, {{ROCPROFILER_HSA_TABLE, table}}, instance++});
    tell_meters(HsaStage::attached);
}

bool has_missed_hsa() {
    if (was_offered) return false;
    void* const library = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return dlerror(), false;
    const auto get_info =
        reinterpret_cast<decltype(&hsa_system_get_info)>(dlsym(library, "hsa_system_get_info"));
    const bool is_missed = get_info != nullptr && is_running(get_info);
    dlclose(library);
    return is_missed;
}

}  // namespace warpwave::amd
