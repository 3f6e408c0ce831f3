#include "backends/opencl/copies.hpp"

#include <tuple>

#include "backends/opencl/extensions.hpp"
#include "backends/opencl/memory.hpp"
#include "backends/opencl/transfers.hpp"

namespace warpwave::opencl {

Node describe_copy(Place source, Place destination, std::uint64_t size_bytes) {
    return {runtime::describe_copy({source.agent, to_word(source.address)},
                                   {destination.agent, to_word(destination.address)}, size_bytes)};
}

Node describe_virtual_copy(const void* from, const void* to, std::uint64_t size_bytes) {
    return describe_copy({agent_holding(from), from}, {agent_holding(to), to}, size_bytes);
}

Node describe_fill(AgentId destination, std::uint64_t size_bytes) {
    return {{records::MemoryCopy{.size_bytes = size_bytes,
                                 .source = destination,
                                 .destination = destination,
                                 .operation = records::CopyOperation::memset}}};
}

std::uint64_t region_bytes(const std::size_t* region) {
    return region != nullptr ? region[0] * region[1] * region[2] : 0;
}

std::uint64_t region_bytes(cl_mem image, const std::size_t* region) {
    return region_bytes(region) *
           query<std::size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
}

namespace {

enum class Transfer : std::uint8_t { read, write, copy, fill };

// Where an enqueue function's arguments give the size of its transfer.
template <std::size_t size>
struct Bytes {
    static std::uint64_t in(const auto& arguments) { return std::get<size>(arguments); }
};

template <std::size_t region>
struct Rectangle {
    static std::uint64_t in(const auto& arguments) {
        return region_bytes(std::get<region>(arguments));
    }
};

template <std::size_t image, std::size_t region>
struct Pixels {
    static std::uint64_t in(const auto& arguments) {
        return region_bytes(std::get<image>(arguments), std::get<region>(arguments));
    }
};

// Memory objects come right after the queue, and a host pointer right before the wait list.
template <Transfer transfer, typename... Arguments>
Node describe(const std::tuple<Arguments...>& arguments, AgentId device, std::uint64_t size_bytes) {
    if constexpr (transfer == Transfer::fill) {
        return describe_fill(device, size_bytes);
    } else if constexpr (transfer == Transfer::copy) {
        return describe_copy({device, std::get<1>(arguments)}, {device, std::get<2>(arguments)},
                             size_bytes);
    } else {
        const Place object{device, std::get<1>(arguments)};
        const Place host{AgentId::host, std::get<sizeof...(Arguments) - 4>(arguments)};
        return transfer == Transfer::read ? describe_copy(object, host, size_bytes)
                                          : describe_copy(host, object, size_bytes);
    }
}

// These functions all take the queue first, and the wait list and the event last. Reads and writes
// take the blocking flag third.
template <auto entry, Transfer transfer, typename Size, typename... Arguments>
cl_int enqueue_transfer(Arguments... each) {
    constexpr std::size_t event_index = sizeof...(each) - 1;
    const std::tuple arguments{each...};
    Enqueue enqueue{std::get<0>(arguments), std::get<event_index>(arguments)};
    constexpr bool can_block = transfer == Transfer::read || transfer == Transfer::write;
    if constexpr (can_block) enqueue.blocking = std::get<2>(arguments);
    return follow_transfer(
        Work::copy, enqueue,
        {std::get<event_index - 2>(arguments), std::get<event_index - 1>(arguments)},
        [&]([[maybe_unused]] cl_bool blocks, WaitList after, cl_event* event) {
            auto changed = arguments;
            if constexpr (can_block) std::get<2>(changed) = blocks;
            std::get<event_index - 2>(changed) = after.count;
            std::get<event_index - 1>(changed) = after.events;
            std::get<event_index>(changed) = event;
            return std::apply(next.*entry, changed);
        },
        [&](const Queue& on) {
            return describe<transfer>(arguments, on.agent(), Size::in(arguments));
        });
}

cl_int copy_virtual(cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                    size_t size, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* program_event) {
    return follow_transfer(
        Work::copy, {queue, program_event, blocking}, {wait_count, wait_list},
        [&](cl_bool blocks, WaitList after, cl_event* event) {
            return next.clEnqueueSVMMemcpy(queue, blocks, to, from, size, after.count, after.events,
                                           event);
        },
        [&](const Queue&) { return describe_virtual_copy(from, to, size); });
}

// A map is a read, unless the program gave up the contents. The call also takes a place for its
// status, and gives the mapped address.
void* map(const Enqueue& enqueue, WaitList wait_list, cl_mem object, cl_map_flags flags,
          cl_int* status_out, const auto& call, const auto& size_bytes) {
    void* address = nullptr;
    const auto call_for_status = [&](cl_bool blocks, WaitList after, cl_event* event) {
        cl_int status = CL_SUCCESS;
        address = call(blocks, after, event, &status);
        return status;
    };
    const bool moves_data = (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
    const cl_int status = follow_transfer(
        moves_data ? Work::copy : Work::nothing, enqueue, wait_list, call_for_status,
        [&](const Queue& on) {
            return describe_copy({on.agent(), object}, {AgentId::host, address}, size_bytes());
        });
    if (status == CL_SUCCESS && flags != CL_MAP_READ) {
        afterwards([&] { remember_mapping(object, address, size_bytes()); });
    }
    if (status_out != nullptr) *status_out = status;
    return address;
}

cl_int unmap(const Enqueue& enqueue, WaitList wait_list, cl_mem object, const void* address,
             const auto& call) {
    const std::uint64_t size_bytes = take_writable_bytes(object, address);
    const cl_int status = follow_transfer(
        size_bytes > 0 ? Work::copy : Work::nothing, enqueue, wait_list, call,
        [&](const Queue& on) {
            return describe_copy({AgentId::host, address}, {on.agent(), object}, size_bytes);
        });
    if (status != CL_SUCCESS && size_bytes > 0) {
        afterwards([&] { remember_mapping(object, address, size_bytes); });
    }
    return status;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* program_event, cl_int* status_out) {
    return map(
        {queue, program_event, blocking}, {wait_count, wait_list}, buffer, flags, status_out,
        [&](cl_bool blocks, WaitList after, cl_event* event, cl_int* status) {
            return next.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, after.count,
                                           after.events, event, status);
        },
        [&] { return size; });
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                cl_uint wait_count, const cl_event* wait_list, cl_event* program_event,
                cl_int* status_out) {
    return map(
        {queue, program_event, blocking}, {wait_count, wait_list}, image, flags, status_out,
        [&](cl_bool blocks, WaitList after, cl_event* event, cl_int* status) {
            return next.clEnqueueMapImage(queue, image, blocks, flags, origin, region, row_pitch,
                                          slice_pitch, after.count, after.events, event, status);
        },
        [&] { return region_bytes(image, region); });
}

cl_int map_virtual(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* address,
                   size_t size, cl_uint wait_count, const cl_event* wait_list,
                   cl_event* program_event) {
    cl_int result = CL_SUCCESS;
    map(
        {queue, program_event, blocking}, {wait_count, wait_list}, nullptr, flags, &result,
        [&](cl_bool blocks, WaitList after, cl_event* event, cl_int* status) {
            *status = next.clEnqueueSVMMap(queue, blocks, flags, address, size, after.count,
                                           after.events, event);
            return address;
        },
        [&] { return size; });
    return result;
}

cl_int unmap_object(cl_command_queue queue, cl_mem object, void* address, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* program_event) {
    return unmap({queue, program_event}, {wait_count, wait_list}, object, address,
                 [&](cl_bool /*blocks*/, WaitList after, cl_event* event) {
                     return next.clEnqueueUnmapMemObject(queue, object, address, after.count,
                                                         after.events, event);
                 });
}

cl_int unmap_virtual(cl_command_queue queue, void* address, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* program_event) {
    return unmap({queue, program_event}, {wait_count, wait_list}, nullptr, address,
                 [&](cl_bool /*blocks*/, WaitList after, cl_event* event) {
                     return next.clEnqueueSVMUnmap(queue, address, after.count, after.events,
                                                   event);
                 });
}

template <auto entry, Transfer transfer, typename Size>
void hook(cl_icd_dispatch& table) {
    table.*entry = enqueue_transfer<entry, transfer, Size>;
}

}  // namespace

void install_copy_hooks(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    hook<&Table::clEnqueueReadBuffer, Transfer::read, Bytes<4>>(table);
    hook<&Table::clEnqueueWriteBuffer, Transfer::write, Bytes<4>>(table);
    hook<&Table::clEnqueueCopyBuffer, Transfer::copy, Bytes<5>>(table);
    hook<&Table::clEnqueueFillBuffer, Transfer::fill, Bytes<5>>(table);
    hook<&Table::clEnqueueReadBufferRect, Transfer::read, Rectangle<5>>(table);
    hook<&Table::clEnqueueWriteBufferRect, Transfer::write, Rectangle<5>>(table);
    hook<&Table::clEnqueueCopyBufferRect, Transfer::copy, Rectangle<5>>(table);
    hook<&Table::clEnqueueReadImage, Transfer::read, Pixels<1, 4>>(table);
    hook<&Table::clEnqueueWriteImage, Transfer::write, Pixels<1, 4>>(table);
    hook<&Table::clEnqueueCopyImage, Transfer::copy, Pixels<1, 5>>(table);
    hook<&Table::clEnqueueCopyImageToBuffer, Transfer::copy, Pixels<1, 4>>(table);
    hook<&Table::clEnqueueCopyBufferToImage, Transfer::copy, Pixels<2, 5>>(table);
    hook<&Table::clEnqueueFillImage, Transfer::fill, Pixels<1, 4>>(table);
    hook<&Table::clEnqueueSVMMemFill, Transfer::fill, Bytes<4>>(table);
    table.clEnqueueSVMMemcpy = copy_virtual;
    table.clEnqueueMapBuffer = map_buffer;
    table.clEnqueueMapImage = map_image;
    table.clEnqueueSVMMap = map_virtual;
    table.clEnqueueUnmapMemObject = unmap_object;
    table.clEnqueueSVMUnmap = unmap_virtual;
}

}  // namespace warpwave::opencl
