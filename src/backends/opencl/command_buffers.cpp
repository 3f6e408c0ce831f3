// cl_khr_command_buffer: remembers what is recorded into a buffer, and reports it at each enqueue.
#include <atomic>
#include <cstring>
#include <mutex>

#include "backends/opencl/copies.hpp"
#include "backends/opencl/extensions.hpp"
#include "backends/opencl/handle_table.hpp"
#include "backends/opencl/kernels.hpp"
#include "backends/opencl/launches.hpp"
#include "backends/opencl/memory.hpp"
#include "base/immortal.hpp"

namespace warpwave::opencl {
namespace {

struct CommandBuffer {
    std::uint32_t id = 0;
    cl_command_queue default_queue = nullptr;
    std::shared_ptr<Queue> queue;
    // From version 0.9.5, copies and fills take a property list after the queue.
    std::size_t argument_shift = 0;
    std::mutex mutex;
    Work work;
    std::shared_ptr<std::vector<Node>> nodes = std::make_shared<std::vector<Node>>();
};

HandleTable<CommandBuffer>& buffers() { return immortal<HandleTable<CommandBuffer>>(); }

bool commands_take_properties(cl_device_id device) {
    for (const cl_name_version& extension : query_list<cl_name_version>(
             next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
        if (std::strcmp(extension.name, "cl_khr_command_buffer") != 0) continue;
        return extension.version >= CL_MAKE_VERSION(0, 9, 5);
    }
    return false;
}

Word create(ExtensionCall& call) {
    static std::atomic<std::uint32_t> last_id{0};
    const Word handle = call.forward();
    if (handle == 0) return handle;
    afterwards([&] {
        auto buffer = std::make_shared<CommandBuffer>();
        buffer->id = ++last_id;
        buffer->default_queue = call.argument<const cl_command_queue*>(1)[0];
        buffer->queue = queue_of(buffer->default_queue);
        buffer->argument_shift = commands_take_properties(buffer->queue->device()) ? 1 : 0;
        buffers().insert(from_word<const void*>(handle), std::move(buffer));
    });
    return handle;
}

Word retain(ExtensionCall& call) {
    buffers().retain(call.argument<const void*>(0));
    return call.forward();
}

Word release(ExtensionCall& call) {
    buffers().release(call.argument<const void*>(0));
    runtime::guarded(unload_released_code);
    return call.forward();
}

// A command that the runtime has just recorded into a buffer.
struct Recorded {
    const ExtensionCall& call;
    const Queue& queue;
    std::size_t argument_shift;

    // Indices are those of version 0.9.0.
    template <typename Value>
    Value argument(std::size_t index) const {
        return call.argument<Value>(index + argument_shift);
    }

    std::uint64_t pixel_bytes(std::size_t image, std::size_t region) const {
        return region_bytes(argument<cl_mem>(image), argument<const std::size_t*>(region));
    }

    Node copy(std::uint64_t size_bytes) const {
        return describe_copy({queue.agent(), argument<cl_mem>(2)},
                             {queue.agent(), argument<cl_mem>(3)}, size_bytes);
    }
};

// Its arguments are the same in every version.
Node launch(const Recorded& command) {
    const ExtensionCall& call = command.call;
    return describe_launch(command.queue, call.argument<cl_kernel>(3),
                           {call.argument<cl_uint>(4), call.argument<const std::size_t*>(6),
                            call.argument<const std::size_t*>(7)});
}

Node copy_buffer(const Recorded& command) { return command.copy(command.argument<std::size_t>(6)); }

Node copy_rectangle(const Recorded& command) {
    return command.copy(region_bytes(command.argument<const std::size_t*>(6)));
}

template <std::size_t image, std::size_t region>
Node copy_pixels(const Recorded& command) {
    return command.copy(command.pixel_bytes(image, region));
}

Node copy_virtual(const Recorded& command) {
    return describe_virtual_copy(command.argument<const void*>(3), command.argument<const void*>(2),
                                 command.argument<std::size_t>(4));
}

template <std::size_t size>
Node fill_bytes(const Recorded& command) {
    return describe_fill(command.queue.agent(), command.argument<std::size_t>(size));
}

Node fill_pixels(const Recorded& command) {
    return describe_fill(command.queue.agent(), command.pixel_bytes(2, 5));
}

template <Node (*describe)(const Recorded&)>
Word record(ExtensionCall& call) {
    const Word status = call.forward();
    if (from_word<cl_int>(status) != CL_SUCCESS) return status;
    afterwards([&] {
        const auto buffer = buffers().find(call.argument<const void*>(0));
        if (buffer == nullptr) return;
        auto* named_queue = call.argument<cl_command_queue>(1);
        const auto queue = named_queue != nullptr ? queue_of(named_queue) : buffer->queue;
        Node node = describe({call, *queue, buffer->argument_shift});

        const std::lock_guard lock(buffer->mutex);
        std::visit(
            [&](auto& event) {
                event.work.graph = buffer->id;
                event.work.graph_node = static_cast<std::uint32_t>(buffer->nodes->size() + 1);
            },
            node.what.event);
        buffer->nodes->push_back(node);
        const bool is_copy = std::holds_alternative<records::MemoryCopy>(node.what.event);
        ++(is_copy ? buffer->work.copies : buffer->work.kernels);
    });
    return status;
}

// A buffer is enqueued only once it is final, so its nodes can be shared without the lock.
Word enqueue(ExtensionCall& call) {
    constexpr std::size_t event_index = 5;
    const auto buffer = buffers().find(call.argument<const void*>(2));
    if (buffer == nullptr) return call.forward();
    const auto* queues = call.argument<const cl_command_queue*>(1);
    const bool names_queue = call.argument<cl_uint>(0) > 0 && queues != nullptr;
    return follow_launch(
        buffer->work,
        {names_queue ? queues[0] : buffer->default_queue, call.argument<cl_event*>(event_index)},
        nullptr, {call.argument<cl_uint>(3), call.argument<const cl_event*>(4)},
        [&](WaitList after, cl_event* event) {
            call.set_argument(3, Word{after.count});
            call.set_argument(4, after.events);
            return call.forward_with_event(event_index, event);
        },
        [&](const Queue&) { return Batch(buffer->nodes); });
}

}  // namespace

void hook_command_buffers() {
    hook_extension("clCreateCommandBufferKHR", create);
    hook_extension("clRetainCommandBufferKHR", retain);
    hook_extension("clReleaseCommandBufferKHR", release);
    hook_extension("clEnqueueCommandBufferKHR", enqueue);
    hook_extension("clCommandNDRangeKernelKHR", record<launch>);
    hook_extension("clCommandCopyBufferKHR", record<copy_buffer>);
    hook_extension("clCommandCopyBufferRectKHR", record<copy_rectangle>);
    hook_extension("clCommandCopyBufferToImageKHR", record<copy_pixels<3, 6>>);
    hook_extension("clCommandCopyImageKHR", record<copy_pixels<2, 6>>);
    hook_extension("clCommandCopyImageToBufferKHR", record<copy_pixels<2, 5>>);
    hook_extension("clCommandSVMMemcpyKHR", record<copy_virtual>);
    hook_extension("clCommandFillBufferKHR", record<fill_bytes<6>>);
    hook_extension("clCommandFillImageKHR", record<fill_pixels>);
    hook_extension("clCommandSVMMemFillKHR", record<fill_bytes<5>>);
}

}  // namespace warpwave::opencl
