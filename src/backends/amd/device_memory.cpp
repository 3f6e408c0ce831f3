#include "backends/amd/device_memory.hpp"

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "base/file.hpp"
#include "base/immortal.hpp"
#include "base/process.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::amd {
namespace {

struct Range {
    AgentId agent;
    std::size_t size_bytes;
    std::uint64_t serial;  // tells it from a later one at the same address
    bool holds_arguments = false;
    bool is_exported = false;
};

struct Memory {
    std::mutex mutex;
    std::map<std::uintptr_t, Range> ranges;
    std::uint64_t last_serial = 0;
    std::multiset<const void*> mappings;  // of memory that is not an allocation of this process
    bool has_had_managed = false;         // HSA is not told when that is freed
};

Memory& memory() { return immortal<Memory>(); }

void change_range_holding(const void* pointer, const auto& change) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    const std::lock_guard lock(memory().mutex);
    const auto above = memory().ranges.upper_bound(address);
    if (above == memory().ranges.begin()) return;
    auto& [start, range] = *std::prev(above);
    if (address - start < range.size_bytes) change(range);
}

// The system would rather kill the program than refuse the memory.
void require_host_memory(std::size_t size_bytes) {
    if (size_bytes <= available_host_bytes() / 4 * 3) return;
    throw Error(
        "a copy of the GPU's memory would take over three quarters of the host's free memory");
}

void* on_device(const MemoryRange& range) {
    return reinterpret_cast<void*>(range.address);  // NOLINT(performance-no-int-to-ptr)
}

// `address` is read after the call.
hsa_status_t map(void* const* address, const auto& call) {
    const counters::NoReplay no_replay;
    const hsa_status_t status = call();
    if (status != HSA_STATUS_SUCCESS) return status;
    const std::lock_guard lock(memory().mutex);
    runtime::guarded([&] { memory().mappings.insert(*address); });
    return status;
}

// One call may undo several neighbouring mappings.
hsa_status_t unmap(const void* address, std::size_t size_bytes, const auto& call) {
    const counters::NoReplay no_replay;
    const hsa_status_t status = call();
    if (status != HSA_STATUS_SUCCESS) return status;
    const std::lock_guard lock(memory().mutex);
    auto& mappings = memory().mappings;
    if (const auto first = mappings.find(address); first != mappings.end()) mappings.erase(first);
    if (size_bytes == 0) return status;
    mappings.erase(mappings.lower_bound(address),
                   mappings.lower_bound(static_cast<const char*>(address) + size_bytes));
    return status;
}

hsa_status_t map_virtual(void* address, size_t size_bytes, size_t offset, uint64_t handle,
                         uint64_t flags) {
    return map(&address, [=] {
        return HSA_LATER(hsa_amd_vmem_map)(address, size_bytes, offset, handle, flags);
    });
}

hsa_status_t unmap_virtual(void* address, size_t size_bytes) {
    return unmap(address, size_bytes,
                 [=] { return HSA_LATER(hsa_amd_vmem_unmap)(address, size_bytes); });
}

hsa_status_t attach(const hsa_amd_ipc_memory_t* handle, size_t size_bytes, uint32_t agent_count,
                    const hsa_agent_t* agents, void** address) {
    return map(address, [=] {
        return HSA_AMD(hsa_amd_ipc_memory_attach)(handle, size_bytes, agent_count, agents, address);
    });
}

hsa_status_t map_graphics(uint32_t agent_count, hsa_agent_t* agents, int handle, uint32_t flags,
                          size_t* size_bytes, void** address, size_t* metadata_bytes,
                          const void** metadata) {
    return map(address, [=] {
        return HSA_AMD(hsa_amd_interop_map_buffer)(agent_count, agents, handle, flags, size_bytes,
                                                   address, metadata_bytes, metadata);
    });
}

template <auto real>
hsa_status_t unmap_whole(void* address) {
    return unmap(address, 0, [=] { return real(address); });
}

hsa_status_t export_range(void* address, size_t size_bytes, hsa_amd_ipc_memory_t* handle) {
    const counters::NoReplay no_replay;
    change_range_holding(address, [](Range& range) { range.is_exported = true; });
    return HSA_AMD(hsa_amd_ipc_memory_create)(address, size_bytes, handle);
}

hsa_status_t manage(void* address, size_t size_bytes, hsa_amd_svm_attribute_pair_t* attributes,
                    size_t count) {
    const counters::NoReplay no_replay;
    const hsa_status_t status =
        HSA_AMD(hsa_amd_svm_attributes_set)(address, size_bytes, attributes, count);
    const std::lock_guard lock(memory().mutex);
    if (status == HSA_STATUS_SUCCESS) memory().has_had_managed = true;
    return status;
}

template <auto real, typename... Values>
hsa_status_t between_replays(Values... values) {
    const counters::NoReplay no_replay;
    return real(values...);
}

}  // namespace

void add_device_memory(AgentId agent, MemoryRange range) {
    const std::lock_guard lock(memory().mutex);
    memory().ranges[range.address] = {agent, range.size_bytes, ++memory().last_serial};
}

void remove_device_memory(std::uintptr_t address) {
    const std::lock_guard lock(memory().mutex);
    memory().ranges.erase(address);
}

void note_kernel_arguments(const void* address) {
    change_range_holding(address, [](Range& range) { range.holds_arguments = true; });
}

void require_restorable_memory(AgentId agent) {
    const std::lock_guard lock(memory().mutex);
    if (memory().has_had_managed) throw Error("the program uses managed memory");
    if (!memory().mappings.empty()) {
        throw Error("the program has mapped virtual memory, or memory that is not its own");
    }
    for (const auto& [address, range] : memory().ranges) {
        if (range.agent != agent || !range.is_exported) continue;
        throw Error("the program shares memory with other processes");
    }
}

Snapshot::Snapshot(AgentId agent, hsa_agent_t hsa_agent) {
    require_restorable_memory(agent);
    std::size_t size_bytes = 0;
    {
        const std::lock_guard lock(memory().mutex);
        for (const auto& [address, range] : memory().ranges) {
            if (range.agent != agent || range.holds_arguments) continue;
            parts_.push_back({{address, range.size_bytes}, range.serial});
            size_bytes += range.size_bytes;
        }
    }
    if (size_bytes == 0) return;
    require_host_memory(size_bytes);
    std::byte* saved = contents_.emplace(hsa_agent, size_bytes).data();
    for (const auto& [range, serial] : parts_) {
        check(HSA_CORE(hsa_memory_copy)(saved, on_device(range), range.size_bytes),
              "copy the GPU's memory");
        saved += range.size_bytes;
    }
}

// A tool's callback may have freed some.
void Snapshot::restore() const {
    std::size_t offset = 0;
    for (const Part& part : parts_) {
        bool is_there = false;
        change_range_holding(on_device(part.range),
                             [&](const Range& range) { is_there = range.serial == part.serial; });
        if (is_there) {
            check(HSA_CORE(hsa_memory_copy)(on_device(part.range), contents_->data() + offset,
                                            part.range.size_bytes),
                  "restore the GPU's memory");
        }
        offset += part.range.size_bytes;
    }
}

void forget_device_memory() {
    const std::lock_guard lock(memory().mutex);
    memory().ranges.clear();
    memory().mappings.clear();
    memory().has_had_managed = false;
}

void forget_device_memory_in_child() { std::construct_at(&memory()); }

void install_device_memory_hooks() {
    HSA_LATER(hsa_amd_vmem_map).hook(map_virtual);
    HSA_LATER(hsa_amd_vmem_unmap).hook(unmap_virtual);
    HSA_AMD(hsa_amd_svm_attributes_set).hook(manage);
    HSA_AMD(hsa_amd_ipc_memory_create).hook(export_range);
    HSA_AMD(hsa_amd_ipc_memory_attach).hook(attach);
    HSA_AMD(hsa_amd_interop_map_buffer).hook(map_graphics);
    constexpr auto detach = HSA_AMD(hsa_amd_ipc_memory_detach);
    constexpr auto unmap_graphics = HSA_AMD(hsa_amd_interop_unmap_buffer);
    constexpr auto copy = HSA_CORE(hsa_memory_copy);
    constexpr auto fill = HSA_AMD(hsa_amd_memory_fill);
    detach.hook(unmap_whole<detach>);
    unmap_graphics.hook(unmap_whole<unmap_graphics>);
    copy.hook(between_replays<copy>);
    fill.hook(between_replays<fill>);
}

}  // namespace warpwave::amd
