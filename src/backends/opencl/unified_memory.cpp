// cl_intel_unified_shared_memory, which SYCL programs use for all their memory.
#include "backends/opencl/copies.hpp"
#include "backends/opencl/extensions.hpp"
#include "backends/opencl/memory.hpp"
#include "backends/opencl/transfers.hpp"

namespace warpwave::opencl {
namespace {

Word allocate(ExtensionCall& call, std::size_t size_index, Sharing sharing, const auto& agent) {
    runtime::Allocation allocation;
    const Word address = call.forward();
    if (address == 0) return address;
    afterwards([&] {
        report_allocated(
            allocation, {from_word<void*>(address), call.argument<std::size_t>(size_index), agent(),
                         call.argument<cl_context>(0), sharing});
    });
    return address;
}

Word allocate_on_host(ExtensionCall& call) {
    return allocate(call, 2, Sharing::at_any_time, [] { return AgentId::host; });
}

template <Sharing sharing>
Word allocate_on_device(ExtensionCall& call) {
    return allocate(call, 3, sharing, [&] {
        auto* device = call.argument<cl_device_id>(1);
        return device != nullptr ? device_of(device).agent : agent_of(call.argument<cl_context>(0));
    });
}

Word deallocate(ExtensionCall& call) {
    const counters::NoReplay no_replay;
    const auto* address = call.argument<const void*>(1);
    const bool was_allocated = forget_allocation(address);
    if (!was_allocated) return call.forward();
    auto allocation = begin_freeing(address);
    const Word status = call.forward();
    report_freed(allocation, address);
    return status;
}

// The wait list's length and the wait list come right before the event.
WaitList wait_list_of(const ExtensionCall& call, std::size_t event_index) {
    return {call.argument<cl_uint>(event_index - 2),
            call.argument<const cl_event*>(event_index - 1)};
}

cl_int forward(ExtensionCall& call, std::size_t event_index, WaitList after, cl_event* event) {
    call.set_argument(event_index - 2, Word{after.count});
    call.set_argument(event_index - 1, after.events);
    return call.forward_with_event(event_index, event);
}

Word copy(ExtensionCall& call) {
    constexpr std::size_t event_index = 7;
    return follow_transfer(
        Work::copy,
        {call.argument<cl_command_queue>(0), call.argument<cl_event*>(event_index),
         call.argument<cl_bool>(1)},
        wait_list_of(call, event_index),
        [&](cl_bool blocks, WaitList after, cl_event* event) {
            call.set_argument(1, Word{blocks});
            return forward(call, event_index, after, event);
        },
        [&](const Queue&) {
            return describe_virtual_copy(call.argument<const void*>(3),
                                         call.argument<const void*>(2),
                                         call.argument<std::size_t>(4));
        });
}

// The size is followed by the wait list's length, the wait list and the event.
template <std::size_t size_index>
Word fill(ExtensionCall& call) {
    constexpr std::size_t event_index = size_index + 3;
    return follow_transfer(
        Work::copy, {call.argument<cl_command_queue>(0), call.argument<cl_event*>(event_index)},
        wait_list_of(call, event_index),
        [&](cl_bool /*blocks*/, WaitList after, cl_event* event) {
            return forward(call, event_index, after, event);
        },
        [&](const Queue&) {
            return describe_fill(agent_holding(call.argument<const void*>(1)),
                                 call.argument<std::size_t>(size_index));
        });
}

}  // namespace

void hook_unified_memory() {
    hook_extension("clHostMemAllocINTEL", allocate_on_host);
    hook_extension("clDeviceMemAllocINTEL", allocate_on_device<Sharing::unified_on_device>);
    hook_extension("clSharedMemAllocINTEL", allocate_on_device<Sharing::at_any_time>);
    hook_extension("clMemFreeINTEL", deallocate);
    hook_extension("clMemBlockingFreeINTEL", deallocate);
    hook_extension("clEnqueueMemcpyINTEL", copy);
    hook_extension("clEnqueueMemFillINTEL", fill<4>);
    hook_extension("clEnqueueMemsetINTEL", fill<3>);
}

}  // namespace warpwave::opencl
