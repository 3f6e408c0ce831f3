#include "backends/amd/copies.hpp"

#include <algorithm>
#include <list>

#include "backends/amd/agents.hpp"
#include "backends/amd/completions.hpp"
#include "backends/amd/signals.hpp"
#include "backends/amd/streams.hpp"
#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"
#include "runtime/submission.hpp"

namespace warpwave::amd {
namespace {

using runtime::Description;
using runtime::Submission;

struct Copy {
    Submission submission;
    Description what;
    PooledSignal signal;
    InFlight in_flight;
};

struct Copies {
    std::mutex mutex;
    std::list<Copy> in_flight;
    std::atomic<bool> is_timing_on{false};
};

Copies& copies() { return immortal<Copies>(); }

// One end of a copy.
struct Place {
    const void* address;
    AgentId agent;
};

// Callers name the agent that should do the copy, which need not be the one whose memory it is.
Place place_of(const void* address, hsa_agent_t named) {
    const AgentId agent = agent_of(named);
    if (agent == AgentId::host) return {address, agent};
    hsa_amd_pointer_info_t memory{.size = sizeof memory};
    const hsa_status_t status = HSA_AMD(hsa_amd_pointer_info)(const_cast<void*>(address), &memory,
                                                              nullptr, nullptr, nullptr);
    if (status != HSA_STATUS_SUCCESS) return {address, agent};
    if (memory.type == HSA_EXT_POINTER_TYPE_LOCKED) return {address, AgentId::host};
    const AgentId owner =
        memory.type == HSA_EXT_POINTER_TYPE_HSA ? agent_of(memory.agentOwner) : AgentId::none;
    return {address, owner != AgentId::none ? owner : agent};
}

Description describe(Place source, Place destination, std::uint64_t size_bytes) {
    const records::MemoryCopy copy{
        .work = {.stream = current_stream()},
        .size_bytes = size_bytes,
        .source = source.agent,
        .destination = destination.agent,
        .operation = records::copy_direction(source.agent, destination.agent)};
    return {.event = copy,
            .source_address = reinterpret_cast<std::uintptr_t>(source.address),
            .destination_address = reinterpret_cast<std::uintptr_t>(destination.address)};
}

// A list, so that nothing can fail once the device has the copy.
std::list<Copy> begin_copy(const Description& what, hsa_signal_t programs_signal) {
    std::unique_ptr<runtime::Enqueuing> unused;
    Submission submission(
        Submission::Work::copy, [&] { return what; }, unused);
    std::list<Copy> begun;
    try {
        if (!copies().is_timing_on) {
            check(HSA_AMD(hsa_amd_profiling_async_copy_enable)(true), "time copies");
            copies().is_timing_on = true;
        }
        InFlight in_flight;
        PooledSignal signal(PooledSignal::Use::awaited, programs_signal);
        begun.push_back({std::move(submission), what, std::move(signal), std::move(in_flight)});
    } catch (const std::exception&) {
        submission.close_as_lost(records::LossCause::dropped_by_runtime);
        throw;
    }
    return begun;
}

// `start(signal)` makes the real call. HSA completes no signal for a copy of nothing.
hsa_status_t follow(std::uint64_t size_bytes, hsa_signal_t programs_signal, const auto& describe_it,
                    const auto& start) {
    std::list<Copy> begun;
    if (size_bytes > 0 && programs_signal.handle != 0 &&
        runtime::audience_of(runtime::Topic::copies) != nullptr && !is_called_by_opencl()) {
        runtime::guarded([&] { begun = begin_copy(describe_it(), programs_signal); });
    }
    if (begun.empty()) {
        forget_times_of(programs_signal);
        return start(programs_signal);
    }
    const hsa_status_t status = start(begun.front().signal.handle());
    if (status != HSA_STATUS_SUCCESS) return status;
    {
        const WorkLock lock(copies().mutex);
        copies().in_flight.splice(copies().in_flight.end(), begun);
    }
    wake_completion_thread();
    return status;
}

// Serves hsa_amd_memory_async_copy and its form that names an engine.
template <auto real, typename... Engine>
hsa_status_t copy_range(void* destination, hsa_agent_t destination_agent, const void* source,
                        hsa_agent_t source_agent, size_t size_bytes, uint32_t dependency_count,
                        const hsa_signal_t* dependencies, hsa_signal_t signal, Engine... engine) {
    const auto describe_it = [&] {
        return describe(place_of(source, source_agent), place_of(destination, destination_agent),
                        size_bytes);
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
        return is_on_host ? Place{address, AgentId::host} : place_of(address, agent);
    };
    const auto describe_it = [&] {
        const bool from_host = direction == hsaHostToHost || direction == hsaHostToDevice;
        const bool to_host = direction == hsaHostToHost || direction == hsaDeviceToHost;
        return describe(corner(*source, *source_offset, from_host),
                        corner(*destination, *destination_offset, to_host), size_bytes);
    };
    return follow(size_bytes, signal, describe_it, [&](hsa_signal_t completion) {
        return HSA_AMD(hsa_amd_memory_async_copy_rect)(destination, destination_offset, source,
                                                       source_offset, range, agent, direction,
                                                       dependency_count, dependencies, completion);
    });
}

hsa_status_t enable_timing(bool is_enabled) {
    return HSA_AMD(hsa_amd_profiling_async_copy_enable)(is_enabled || copies().is_timing_on);
}

}  // namespace

// The record comes first, so that the program cannot know of a copy that the trace lacks.
void collect_copies() {
    const WorkLock lock(copies().mutex);
    copies().in_flight.remove_if([](Copy& copy) {
        if (!copy.signal.is_done()) return false;
        records::DeviceWork& work = std::get<records::MemoryCopy>(copy.what.event).work;
        copy.signal.read_times({}, work);
        copy.submission.deliver(copy.what, boottime_ns());
        copy.submission.close();
        copy.signal.forward();
        return true;
    });
}

std::vector<hsa_signal_t> signals_of_copies_in_flight() {
    const WorkLock lock(copies().mutex);
    std::vector<hsa_signal_t> signals;
    for (const Copy& copy : copies().in_flight) signals.push_back(copy.signal.handle());
    return signals;
}

bool has_copy_from_before(std::uint64_t time_ns) {
    const WorkLock lock(copies().mutex);
    return std::ranges::any_of(copies().in_flight, [=](const Copy& copy) {
        return copy.submission.submitted_ns() < time_ns;
    });
}

void abandon_copies() {
    const WorkLock lock(copies().mutex);
    for (Copy& copy : copies().in_flight) {
        copy.submission.close_as_lost(records::LossCause::unfinished);
        copy.signal.abandon();
    }
    copies().in_flight.clear();
    copies().is_timing_on = false;
}

void forget_copies_in_child() { std::construct_at(&copies()); }

void install_copy_hooks() {
    constexpr auto plain = HSA_AMD(hsa_amd_memory_async_copy);
    constexpr auto on_engine = HSA_LATER(hsa_amd_memory_async_copy_on_engine);
    plain.hook(copy_range<plain>);
    on_engine.hook(copy_range<on_engine, uint32_t, bool>);
    HSA_AMD(hsa_amd_memory_async_copy_rect).hook(copy_rectangle);
    HSA_AMD(hsa_amd_profiling_async_copy_enable).hook(enable_timing);
}

}  // namespace warpwave::amd
