#include "backends/opencl/kernels.hpp"

#include <algorithm>
#include <set>

#include "backends/opencl/handle_table.hpp"
#include "backends/opencl/kernel_arguments.hpp"
#include "backends/opencl/launches.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::opencl {
namespace {

// A kernel object holds code for each device of its program.
struct KernelOnAgent {
    AgentId agent;
    KernelId id;
    std::uint64_t private_bytes;
    SymbolId symbol;
};

struct KernelObject {
    std::vector<KernelOnAgent> on_agents;
    std::shared_ptr<LoadedCode> code;
    std::string_view name;
};

// Commands outlive their kernel objects.
std::string_view lasting_copy(const std::string& name) {
    struct Names {
        std::mutex mutex;
        std::set<std::string> all;
    };
    auto& names = immortal<Names>();
    const std::lock_guard lock(names.mutex);
    return *names.all.insert(name).first;
}

HandleTable<KernelObject>& kernels() { return immortal<HandleTable<KernelObject>>(); }

std::uint64_t memory_bytes(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name) {
    return query<cl_ulong>(next.clGetKernelWorkGroupInfo, kernel, device, name);
}

// Best done before arguments are set, when the local memory size is still the static one.
std::shared_ptr<KernelObject> add_kernel(cl_kernel kernel) {
    const std::string name = query_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    auto* program = query<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    auto object = std::make_shared<KernelObject>();
    if (program == nullptr) return object;  // it is no kernel
    object->code = load_code(program);
    object->name = lasting_copy(name);
    for (cl_device_id device :
         query_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
        const AgentId agent = device_of(device).agent;
        const auto shared_bytes =
            static_cast<std::uint32_t>(memory_bytes(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE));
        object->on_agents.push_back(
            {agent, runtime::define_kernel({{}, agent, name, shared_bytes}),
             memory_bytes(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE),
             object->code != nullptr ? object->code->symbol(agent, name) : SymbolId::none});
    }
    return kernels().insert(kernel, std::move(object));
}

template <typename Number>
records::Extent<Number> extent(cl_uint dimensions, const std::size_t* sizes) {
    if (sizes == nullptr) return {};
    const auto size = [&](cl_uint axis) {
        return static_cast<Number>(axis < dimensions ? sizes[axis] : 1);
    };
    return {size(0), size(1), size(2)};
}

cl_kernel create(cl_program program, const char* name, cl_int* status_out) {
    cl_kernel kernel = next.clCreateKernel(program, name, status_out);
    if (kernel != nullptr) afterwards([&] { add_kernel(kernel); });
    return kernel;
}

cl_int create_all(cl_program program, cl_uint room, cl_kernel* out, cl_uint* count_out) {
    cl_uint own_count = 0;
    cl_uint* const count = count_out != nullptr ? count_out : &own_count;
    const cl_int status = next.clCreateKernelsInProgram(program, room, out, count);
    if (status == CL_SUCCESS && out != nullptr) {
        afterwards([&] { std::for_each(out, out + std::min(room, *count), add_kernel); });
    }
    return status;
}

cl_kernel clone(cl_kernel original, cl_int* status_out) {
    cl_kernel kernel = next.clCloneKernel(original, status_out);
    if (kernel == nullptr) return nullptr;
    afterwards([&] {
        copy_arguments(original, kernel);
        auto object = kernels().find(original);
        object != nullptr ? kernels().insert(kernel, std::move(object)) : add_kernel(kernel);
    });
    return kernel;
}

cl_int retain(cl_kernel kernel) {
    kernels().retain(kernel);
    return next.clRetainKernel(kernel);
}

cl_int release(cl_kernel kernel) {
    if (kernels().release(kernel) != nullptr) forget_arguments(kernel);
    runtime::guarded(unload_released_code);
    return next.clReleaseKernel(kernel);
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t* offset, const size_t* global_size, const size_t* local_size,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* program_event) {
    return follow_launch(
        Work::kernel, {queue, program_event}, kernel, {wait_count, wait_list},
        [&](WaitList after, cl_event* event) {
            return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global_size,
                                               local_size, after.count, after.events, event);
        },
        [&](const Queue& on) {
            return describe_launch(on, kernel, {dimensions, global_size, local_size});
        });
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* program_event) {
    const std::size_t one = 1;
    return follow_launch(
        Work::kernel, {queue, program_event}, kernel, {wait_count, wait_list},
        [&](WaitList after, cl_event* event) {
            return next.clEnqueueTask(queue, kernel, after.count, after.events, event);
        },
        [&](const Queue& on) {
            return describe_launch(on, kernel, {1, &one, &one});
        });
}

cl_int enqueue_native(cl_command_queue queue, void (*function)(void*), void* arguments,
                      size_t argument_bytes, cl_uint memory_count, const cl_mem* memories,
                      const void** memory_places, cl_uint wait_count, const cl_event* wait_list,
                      cl_event* program_event) {
    return follow_launch(
        Work::kernel, {queue, program_event}, nullptr, {wait_count, wait_list},
        [&](WaitList after, cl_event* event) {
            return next.clEnqueueNativeKernel(queue, function, arguments, argument_bytes,
                                              memory_count, memories, memory_places, after.count,
                                              after.events, event);
        },
        [&](const Queue& on) {
            return Node{{records::KernelDispatch{
                .kernel = runtime::define_kernel({{}, on.agent(), "(native kernel)"}),
                .agent = on.agent(),
                .grid = {1, 1, 1},
                .workgroup = {1, 1, 1}}}};
        });
}

}  // namespace

Node describe_launch(const Queue& queue, cl_kernel kernel, const NDRange& range) {
    records::KernelDispatch dispatch{.agent = queue.agent()};
    dispatch.grid = extent<std::uint64_t>(range.dimensions, range.global_size);
    dispatch.workgroup = extent<std::uint32_t>(range.dimensions, range.local_size);
    dispatch.shared_bytes =
        static_cast<std::uint32_t>(memory_bytes(kernel, queue.device(), CL_KERNEL_LOCAL_MEM_SIZE));

    auto object = kernels().find(kernel);
    if (object == nullptr) object = add_kernel(kernel);
    SymbolId symbol = SymbolId::none;
    for (const KernelOnAgent& code : object->on_agents) {
        if (code.agent != queue.agent()) continue;
        dispatch.kernel = code.id;
        dispatch.private_bytes = code.private_bytes;
        symbol = code.symbol;
    }
    return {{dispatch, symbol}, object->code, object->name};
}

void install_kernel_hooks(cl_icd_dispatch& table) {
    table.clCreateKernel = create;
    table.clCreateKernelsInProgram = create_all;
    table.clCloneKernel = clone;
    table.clRetainKernel = retain;
    table.clReleaseKernel = release;
    table.clEnqueueNDRangeKernel = enqueue_range;
    table.clEnqueueTask = enqueue_task;
    table.clEnqueueNativeKernel = enqueue_native;
}

}  // namespace warpwave::opencl
