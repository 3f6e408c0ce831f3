// Describes each asynchronous copy from the arguments of its call.
#include "backends/amd/agents.hpp"
#include "backends/amd/copies.hpp"
#include "backends/amd/streams.hpp"
#include "base/pages.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/client.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::amd {
namespace {

using runtime::Place;

// Callers name the agent that should do the copy, which need not be the one whose memory it is.
AgentId holder_of(const void* address, hsa_agent_t named) {
    const AgentId agent = agent_of(named);
    if (agent == AgentId::host) return agent;
    hsa_amd_pointer_info_t memory{.size = sizeof memory};
    const hsa_status_t status = HSA_AMD(hsa_amd_pointer_info)(const_cast<void*>(address), &memory,
                                                              nullptr, nullptr, nullptr);
    if (status != HSA_STATUS_SUCCESS) return agent;
    if (memory.type == HSA_EXT_POINTER_TYPE_LOCKED) return AgentId::host;
    const AgentId owner =
        memory.type == HSA_EXT_POINTER_TYPE_HSA ? agent_of(memory.agentOwner) : AgentId::none;
    return owner != AgentId::none ? owner : agent;
}

Place place_of(const void* address, hsa_agent_t named) {
    return {holder_of(address, named), address_of(address)};
}

// `start(signal)` makes the real call. HSA completes no signal for a copy of nothing.
hsa_status_t follow(std::uint64_t size_bytes, hsa_signal_t programs_signal, const auto& describe_it,
                    const auto& start) {
    const counters::NoReplay no_replay;
    const bool is_wanted =
        runtime::audience_of(runtime::Topic::copies) != nullptr ||
        counters::Client::may_replay();  // a replay waits for the copies before it
    std::optional<NewCopy> copy;
    if (size_bytes > 0 && programs_signal.handle != 0 && is_wanted && !is_called_by_opencl()) {
        runtime::guarded([&] { copy.emplace(describe_it(), programs_signal); });
    }
    if (!copy) {
        forget_times_of(programs_signal);
        return start(programs_signal);
    }
    const hsa_status_t status = start(copy->signal());
    if (status == HSA_STATUS_SUCCESS) runtime::guarded([&] { copy->follow(); });
    return status;
}

// Serves hsa_amd_memory_async_copy and its form that names an engine.
template <auto real, typename... Engine>
hsa_status_t copy_range(void* destination, hsa_agent_t destination_agent, const void* source,
                        hsa_agent_t source_agent, size_t size_bytes, uint32_t dependency_count,
                        const hsa_signal_t* dependencies, hsa_signal_t signal, Engine... engine) {
    const auto describe_it = [&] {
        return runtime::describe_copy(place_of(source, source_agent),
                                      place_of(destination, destination_agent), size_bytes,
                                      current_stream());
    };
    return follow(size_bytes, signal, describe_it, [&](hsa_signal_t completion) {
        return real(destination, destination_agent, source, source_agent, size_bytes,
                    dependency_count, dependencies, completion, engine...);
    });
}

hsa_status_t copy_rectangle(const hsa_pitched_ptr_t* destination,
                            const hsa_dim3_t* destination_offset, const hsa_pitched_ptr_t* source,
                            const hsa_dim3_t* source_offset, const hsa_dim3_t* range,
                            hsa_agent_t agent, hsa_amd_copy_direction_t direction,
                            uint32_t dependency_count, const hsa_signal_t* dependencies,
                            hsa_signal_t signal) {
    const bool is_whole = destination != nullptr && destination_offset != nullptr &&
                          source != nullptr && source_offset != nullptr && range != nullptr;
    const std::uint64_t size_bytes = is_whole ? std::uint64_t{range->x} * range->y * range->z : 0;
    const auto corner = [agent](const hsa_pitched_ptr_t& box, hsa_dim3_t offset, bool is_on_host) {
        const char* const address =
            static_cast<char*>(box.base) + offset.z * box.slice + offset.y * box.pitch + offset.x;
        return is_on_host ? Place{AgentId::host, address_of(address)} : place_of(address, agent);
    };
    const auto describe_it = [&] {
        const bool from_host = direction == hsaHostToHost || direction == hsaHostToDevice;
        const bool to_host = direction == hsaHostToHost || direction == hsaDeviceToHost;
        return runtime::describe_copy(corner(*source, *source_offset, from_host),
                                      corner(*destination, *destination_offset, to_host),
                                      size_bytes, current_stream());
    };
    return follow(size_bytes, signal, describe_it, [&](hsa_signal_t completion) {
        return HSA_AMD(hsa_amd_memory_async_copy_rect)(destination, destination_offset, source,
                                                       source_offset, range, agent, direction,
                                                       dependency_count, dependencies, completion);
    });
}

}  // namespace

void install_copy_hooks() {
    constexpr auto plain = HSA_AMD(hsa_amd_memory_async_copy);
    constexpr auto on_engine = HSA_LATER(hsa_amd_memory_async_copy_on_engine);
    plain.hook(copy_range<plain>);
    on_engine.hook(copy_range<on_engine, uint32_t, bool>);
    HSA_AMD(hsa_amd_memory_async_copy_rect).hook(copy_rectangle);
    HSA_AMD(hsa_amd_profiling_async_copy_enable).hook(enable_copy_timing);
}

}  // namespace warpwave::amd
