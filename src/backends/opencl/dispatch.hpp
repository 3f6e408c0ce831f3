#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <string>
#include <vector>

// A call passes through three tables: the layer's own (which times it), the hooks (which follow
// kernels, copies and allocations), and `next`.
namespace warpwave::opencl {

// The functions below this layer. Calls that we make ourselves go here and are never traced.
inline cl_icd_dispatch next{};

inline cl_icd_dispatch hooks{};

// Each replaces the entries of `table` that its file handles.
void install_argument_hooks(cl_icd_dispatch& table);
void install_copy_hooks(cl_icd_dispatch& table);
void install_extension_hooks(cl_icd_dispatch& table);
void install_kernel_hooks(cl_icd_dispatch& table);
void install_memory_hooks(cl_icd_dispatch& table);
void install_program_hooks(cl_icd_dispatch& table);
void install_queue_hooks(cl_icd_dispatch& table);
void install_source_line_hooks(cl_icd_dispatch& table);
void install_wait_hooks(cl_icd_dispatch& table);

// The answer of a clGet*Info function, or zero if it fails.
template <typename Value>
Value query(auto get_info, auto... subject_and_name) {
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    const cl_int status = get_info(subject_and_name..., sizeof(Value), &value, nullptr);
    return status == CL_SUCCESS ? value : Value{};
}

template <typename Element>
std::vector<Element> query_list(auto get_info, auto... subject_and_name) {
    std::size_t size = 0;
    if (get_info(subject_and_name..., 0, nullptr, &size) != CL_SUCCESS) return {};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    std::vector<Element> list(size / sizeof(Element));
    if (get_info(subject_and_name..., size, list.data(), nullptr) != CL_SUCCESS) return {};
    return list;
}

std::string query_text(auto get_info, auto... subject_and_name) {
    std::vector<char> text = query_list<char>(get_info, subject_and_name...);
    text.push_back('\0');
    return text.data();
}

// CL_COMPLETE, a negative error, or a positive value for a command that has not finished.
inline cl_int status_of(cl_event event) {
    cl_int status = CL_COMPLETE;
    const cl_int error = next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                             sizeof status, &status, nullptr);
    return error != CL_SUCCESS ? error : status;
}

inline std::uint64_t device_time(cl_event event, cl_profiling_info moment) {
    return query<cl_ulong>(next.clGetEventProfilingInfo, event, moment);
}

// Answers as a clGet*Info function does.
inline cl_int answer(const void* value, std::size_t value_size, std::size_t room, void* out,
                     std::size_t* size_out) {
    if (out != nullptr && room < value_size) return CL_INVALID_VALUE;
    if (out != nullptr && value_size > 0) __builtin_memcpy(out, value, value_size);
    if (size_out != nullptr) *size_out = value_size;
    return CL_SUCCESS;
}

}  // namespace warpwave::opencl
