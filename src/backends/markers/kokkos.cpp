// The functions that Kokkos looks up in its tool. Kernels and regions become pushed ranges, and
// sections become started ones.
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "backends/markers/ranges.hpp"
#include "backends/markers/tables.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::markers {
namespace {

constexpr char kokkos_domain = 0;

void push(const char* name) {
    const auto function = tables().core.roctxRangePushA_fn;
    const InDomain in_domain(&kokkos_domain);
    function(name);
}

void pop() {
    const auto function = tables().core.roctxRangePop_fn;
    const InDomain in_domain(&kokkos_domain);
    function();
}

struct Section {
    std::string name;
    roctx_range_id_t range = 0;  // while it runs
};

struct Sections {
    std::mutex mutex;
    std::unordered_map<std::uint32_t, Section> by_id;
    std::uint32_t last_id = 0;
};

Sections& sections() { return immortal<Sections>(); }

// Null if unknown. Only the section's own thread uses or destroys it.
Section* find_section(std::uint32_t id) {
    const std::lock_guard lock(sections().mutex);
    const auto found = sections().by_id.find(id);
    return found != sections().by_id.end() ? &found->second : nullptr;
}

}  // namespace

extern "C" {

// Otherwise Kokkos would wait for the device around every kernel. The setting comes first in its
// struct.
void kokkosp_request_tool_settings(std::uint32_t /*version*/, bool* requires_global_fencing) {
    *requires_global_fencing = false;
}

void kokkosp_begin_parallel_for(const char* name, std::uint32_t, std::uint64_t*) { push(name); }
void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t, std::uint64_t*) { push(name); }
void kokkosp_begin_parallel_scan(const char* name, std::uint32_t, std::uint64_t*) { push(name); }
void kokkosp_push_profile_region(const char* name) { push(name); }

void kokkosp_end_parallel_for(std::uint64_t) { pop(); }
void kokkosp_end_parallel_reduce(std::uint64_t) { pop(); }
void kokkosp_end_parallel_scan(std::uint64_t) { pop(); }
void kokkosp_pop_profile_region() { pop(); }

void kokkosp_profile_event(const char* name) { tables().core.roctxMarkA_fn(name); }

void kokkosp_create_profile_section(const char* name, std::uint32_t* id) {
    runtime::guarded([&] {
        const std::lock_guard lock(sections().mutex);
        *id = ++sections().last_id;
        sections().by_id[*id].name = name != nullptr ? name : "";
    });
}

void kokkosp_start_profile_section(std::uint32_t id) {
    Section* const section = find_section(id);
    if (section == nullptr || section->range != 0) return;
    section->range = tables().core.roctxRangeStartA_fn(section->name.c_str());
}

void kokkosp_stop_profile_section(std::uint32_t id) {
    Section* const section = find_section(id);
    if (section == nullptr || section->range == 0) return;
    tables().core.roctxRangeStop_fn(section->range);
    section->range = 0;
}

void kokkosp_destroy_profile_section(std::uint32_t id) {
    kokkosp_stop_profile_section(id);
    const std::lock_guard lock(sections().mutex);
    sections().by_id.erase(id);
}

}  // extern "C"
}  // namespace warpwave::markers
