#include "backends/opencl/kernel_arguments.hpp"

#include <cstring>
#include <mutex>
#include <unordered_map>

#include "backends/opencl/extensions.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/client.hpp"

namespace warpwave::opencl {
namespace {

using Table = std::unordered_map<cl_kernel, KernelArguments>;

struct Noted {
    std::mutex mutex;
    Table by_kernel;
};

void with_table(const auto& act) {
    if (!counters::Client::any_exists()) return;
    runtime::guarded([&] {
        const std::lock_guard lock(immortal<Noted>().mutex);
        act(immortal<Noted>().by_kernel);
    });
}

[[gnu::noinline]] cl_int set_and_note_value(cl_kernel kernel, cl_uint index, size_t size,
                                            const void* value) {
    const cl_int status = next.clSetKernelArg(kernel, index, size, value);
    if (status != CL_SUCCESS) return status;
    with_table([&](Table& table) {
        auto& argument = table[kernel].by_index[index] = {};
        if (value != nullptr && size == sizeof(void*)) std::memcpy(&argument.value, value, size);
    });
    return status;
}

// The most frequent call of all.
cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    return counters::Client::any_exists() ? set_and_note_value(kernel, index, size, value)
                                          : next.clSetKernelArg(kernel, index, size, value);
}

cl_int note_address(cl_int status, cl_kernel kernel, cl_uint index, const void* address) {
    if (status != CL_SUCCESS) return status;
    with_table([&](Table& table) {
        table[kernel].by_index[index] = {const_cast<void*>(address), true};
    });
    return status;
}

cl_int set_address(cl_kernel kernel, cl_uint index, const void* address) {
    return note_address(next.clSetKernelArgSVMPointer(kernel, index, address), kernel, index,
                        address);
}

Word set_unified_address(ExtensionCall& call) {
    return note_address(from_word<cl_int>(call.forward()), call.argument<cl_kernel>(0),
                        call.argument<cl_uint>(1), call.argument<const void*>(2));
}

cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
    const cl_int status = next.clSetKernelExecInfo(kernel, name, size, value);
    if (status != CL_SUCCESS || name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) return status;
    with_table([&](Table& table) {
        table[kernel].may_use_any_address =
            size == sizeof(cl_bool) && *static_cast<const cl_bool*>(value) != CL_FALSE;
    });
    return status;
}

}  // namespace

KernelArguments arguments_of(cl_kernel kernel) {
    KernelArguments arguments;
    with_table([&](Table& table) { arguments = table[kernel]; });
    return arguments;
}

void copy_arguments(cl_kernel from, cl_kernel to) {
    with_table([&](Table& table) { table[to] = KernelArguments(table[from]); });
}

void forget_arguments(cl_kernel kernel) {
    with_table([&](Table& table) { table.erase(kernel); });
}

void install_argument_hooks(cl_icd_dispatch& table) {
    table.clSetKernelArg = set_value;
    table.clSetKernelArgSVMPointer = set_address;
    table.clSetKernelExecInfo = set_exec_info;
    hook_extension("clSetKernelArgMemPointerINTEL", set_unified_address);
}

}  // namespace warpwave::opencl
