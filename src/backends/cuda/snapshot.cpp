#include "backends/cuda/snapshot.hpp"

#include <algorithm>
#include <atomic>

#include "backends/cuda/contexts.hpp"
#include "backends/cuda/driver.hpp"
#include "base/error.hpp"
#include "base/pages.hpp"
#include "runtime/definitions.hpp"
#include "runtime/tools.hpp"
#include "services/counting/client.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::cuda {
namespace {

constexpr const char* uses_managed_memory =
    "the program has managed memory, which the host may change during a replay";

MemoryMap& memory_map() { return immortal<MemoryMap>(); }

std::atomic<bool> has_unseen_memory{false};

// All zeros for an address that the driver does not know.
struct Place {
    unsigned type = 0;
    int ordinal = 0;
    unsigned is_managed = 0;
    unsigned long long buffer_id = 0;

    bool is_on_a_gpu() const { return type == CU_MEMORYTYPE_DEVICE; }
    AgentId agent() const { return decoder().agent_of(ordinal); }
};

Place place_of(CUdeviceptr address) {
    Place place;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_BUFFER_ID};
    void* values[] = {&place.type, &place.ordinal, &place.is_managed, &place.buffer_id};
    WARPWAVE_DRIVER(cuPointerGetAttributes, 4U, names, values, address);
    return place;
}

void add_variable(CUcontext context, CUdeviceptr address, std::size_t size_bytes) {
    memory_map().add({address, size_bytes, context, place_of(address).buffer_id});
}

// They stay in the map, because the kernel may leave pointers to them for other modules.
void add_variables_of(const KernelCall& kernel) {
    const Function function = kernel.function();
    const std::optional<Globals> globals = globals_of(kernel.context(), function.module);
    if (!globals) throw Error("their module was loaded unseen, so its variables are not known");
    if (globals->uses_heap) throw Error("their module allocates memory on the GPU");
    if (globals->launches_kernels) throw Error("their module launches kernels from the GPU");
    if (globals->prints) {
        runtime::notify(records::Notice::Level::note,
                        "some replayed kernels may call printf, which prints in every pass");
    }
    for (const std::string& name : globals->variables) {
        CUdeviceptr address = 0;
        std::size_t size_bytes = 0;
        // It does not know the compiler's own constants.
        if (WARPWAVE_DRIVER(cuModuleGetGlobal_v2, &address, &size_bytes, function.module,
                            name.c_str()) == CUDA_SUCCESS) {
            add_variable(kernel.context(), address, size_bytes);
        }
    }
}

// Some GPUs can use any of the process's memory, of which the driver knows nothing.
bool is_pageable_memory_in_reach(std::uint64_t address) {
    CUdevice device = 0;
    int has_access = 0;
    WARPWAVE_DRIVER(cuCtxGetDevice, &device);
    WARPWAVE_DRIVER(cuDeviceGetAttribute, &has_access, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                    device);
    return has_access != 0 && is_mapped(address);
}

// A pointer to the end counts.
bool is_among(const std::vector<Region>& regions, std::uint64_t address) {
    return std::ranges::any_of(regions, [address](const Region& region) {
        return address - region.address <= region.size_bytes;
    });
}

void check_arguments(const KernelCall& kernel, AgentId agent, const std::vector<Region>& saved) {
    for (const auto& [word, is_whole_argument] : kernel.argument_words()) {
        const Place place = place_of(word);
        if (place.is_managed != 0) throw Error(uses_managed_memory);
        if (place.is_on_a_gpu() && place.agent() != agent) {
            throw Error("they are given memory of another GPU");
        }
        if (is_whole_argument && place.is_on_a_gpu() && !is_among(saved, word)) {
            throw Error("they are given device memory whose allocation was not seen");
        }
        const bool is_pageable =
            is_whole_argument && place.type == 0 && is_pageable_memory_in_reach(word);
        if (place.type == CU_MEMORYTYPE_HOST || is_pageable)
            counters::check_host_memory_may_be_left();
    }
}

bool is_accessible(const Region& region, int ordinal) {
    const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
    unsigned long long access = 0;
    // Only memory that the program has mapped itself has an answer.
    return WARPWAVE_DRIVER(cuMemGetAccess, &access, &location, region.address) != CUDA_SUCCESS ||
           access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

std::vector<Region> regions_on(AgentId agent) {
    std::vector<Region> regions;
    for (const Region& region : memory_map().regions()) {
        const Place place = place_of(region.address);
        if (region.buffer_id != 0 && region.buffer_id != place.buffer_id) {
            memory_map().remove(region.address);
        } else if (place.is_managed != 0) {
            throw Error(uses_managed_memory);
        } else if (place.is_on_a_gpu() && place.agent() == agent &&
                   (region.context != nullptr || is_accessible(region, place.ordinal))) {
            regions.push_back(region);
        }
    }
    return regions;
}

std::uint64_t padded(std::uint64_t size_bytes) {
    constexpr std::uint64_t alignment = 256;
    return (size_bytes + alignment - 1) / alignment * alignment;
}

void change_map(CUpti_CallbackId function, const CUpti_CallbackData& call) {
    const auto follow_variable = [&](const auto& got) {
        if (got.dptr == nullptr || got.bytes == nullptr) return;
        add_variable(call.context, *got.dptr, *got.bytes);
    };
    const void* const arguments = call.functionParams;
    if (function == CUPTI_DRIVER_TRACE_CBID_cuMemMap) {
        const auto& mapped = *static_cast<const cuMemMap_params*>(arguments);
        memory_map().add({mapped.ptr, mapped.size});
    } else if (function == CUPTI_DRIVER_TRACE_CBID_cuMemUnmap) {
        const auto& unmapped = *static_cast<const cuMemUnmap_params*>(arguments);
        memory_map().remove(unmapped.ptr, unmapped.size);
    } else if (function == CUPTI_DRIVER_TRACE_CBID_cuModuleGetGlobal_v2) {
        follow_variable(*static_cast<const cuModuleGetGlobal_v2_params*>(arguments));
    } else if (function == CUPTI_DRIVER_TRACE_CBID_cuLibraryGetGlobal) {
        follow_variable(*static_cast<const cuLibraryGetGlobal_params*>(arguments));
    } else if (const auto change = read_allocation(function, call)) {
        if (change->agent == AgentId::host) return;
        if (change->operation == records::AllocationOperation::allocate) {
            memory_map().add({change->address, change->size_bytes, call.context});
        } else if (change->operation == records::AllocationOperation::free) {
            memory_map().remove(change->address);
        }
    }
}

std::vector<Region> regions_in_reach_of(const KernelCall& kernel) {
    if (has_unseen_memory) {
        throw Error("memory may have been allocated before the tool came; start it before CUDA");
    }
    if (const std::string hazard = memory_map().hazard(); !hazard.empty()) throw Error(hazard);
    if (communicates(kernel.name())) throw Error("they exchange data with other GPUs");
    const AgentId agent = agent_of(kernel.context());
    add_variables_of(kernel);
    std::vector<Region> regions = regions_on(agent);
    check_arguments(kernel, agent, regions);
    return regions;
}

}  // namespace

Snapshot::Snapshot(const KernelCall& kernel)
    : context_(kernel.context()), regions_(regions_in_reach_of(kernel)) {
    std::uint64_t total_bytes = 0;
    for (const Region& region : regions_) total_bytes += padded(region.size_bytes);
    if (total_bytes == 0) return;
    storage_.emplace(context_, total_bytes);
    copy(Direction::save);
}

bool Snapshot::covers(const KernelCall& kernel) const {
    return kernel.context() == context_ && std::ranges::equal(regions_in_reach_of(kernel), regions_,
                                                              {}, &Region::serial, &Region::serial);
}

void Snapshot::restore() const {
    if (storage_) copy(Direction::restore);
}

// A tool may free memory between passes.
void Snapshot::copy(Direction direction) const {
    const CurrentContext current(context_);
    CUstream stream = own_stream(context_);
    const char* const action = direction == Direction::save ? "save memory" : "restore memory";
    CUdeviceptr next = storage_->address();
    for (const Region& region : regions_) {
        CUdeviceptr from = region.address;
        CUdeviceptr to = std::exchange(next, next + padded(region.size_bytes));
        if (direction == Direction::restore) std::swap(from, to);
        if (!memory_map().still_has(region)) continue;
        check_driver(WARPWAVE_DRIVER(cuMemcpyDtoDAsync_v2, to, from, region.size_bytes, stream),
                     action);
    }
    check_driver(WARPWAVE_DRIVER(cuStreamSynchronize, stream), action);
}

void follow_memory(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call) {
    if (!counters::Client::may_replay() && !runtime::expects_tools()) return report_unseen_memory();
    if (role == Role::changes_memory) return change_map(function, call);
    memory_map().add_hazard(std::string("the program has called ") + call.functionName +
                            ", and so uses memory that a replay cannot restore");
}

void forget_memory_of(CUcontext context) { memory_map().remove_all_of(context); }

bool knows_module_variables() {
    return std::ranges::any_of(memory_map().regions(),
                               [](const Region& region) { return region.buffer_id != 0; });
}

void report_unseen_memory() { has_unseen_memory = true; }

}  // namespace warpwave::cuda
