#include "backends/opencl/replay_hazards.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "backends/opencl/extensions.hpp"
#include "backends/opencl/kernel_arguments.hpp"
#include "backends/opencl/memory.hpp"
#include "backends/opencl/programs.hpp"
#include "base/error.hpp"

namespace warpwave::opencl {
namespace {

bool contains(const std::string& text, const char* piece) {
    return text.find(piece) != std::string::npos;
}

// Every binary of PoCL's has names such as printf_buffer, which mean nothing.
bool names_printf(const std::string& code) {
    const std::string name = "printf";
    for (std::size_t end = 0; (end = code.find(name, end)) != std::string::npos;) {
        end += name.size();
        const auto after = static_cast<unsigned char>(code[end]);
        if ((std::isalnum(after) == 0 && after != '_') || code.compare(end, 6, "_alloc") == 0) {
            return true;
        }
    }
    return false;
}

// The source is tried first, because asking PoCL for a binary makes it compile every kernel.
bool may_print(cl_program program, const std::string& options) {
    const std::string source = query_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    if (names_printf(source) || names_printf(options)) return true;
    const bool is_whole = !source.empty() && !contains(source + options, "include");
    return !is_whole && std::ranges::any_of(binaries_of(program), names_printf);
}

// PoCL 3 compiles program-scope variables, and says that there are none. The options of a program
// that was linked, or loaded from a binary, are not those that it was compiled with.
void require_language_without_variables(cl_program program, const std::string& options) {
    const bool has_source = !query_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE).empty();
    if (has_source && !contains(options, "-cl-std=CL2") && !contains(options, "-cl-std=CLC++")) {
        return;
    }
    throw Error(
        "their program may have program-scope variables, which this runtime does not tell; build "
        "it from source (with any cache of binaries turned off), with -cl-std=CL1.2 or CL3.0");
}

// The flag does not keep a kernel from writing to a buffer, and many programs have it wrong.
bool is_read_only_image(cl_mem object) {
    return property<cl_mem_object_type>(object, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER &&
           (property<cl_mem_flags>(object, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0;
}

void require_restorable(cl_mem object) {
    const auto type = property<cl_mem_object_type>(object, CL_MEM_TYPE);
    if (type != CL_MEM_OBJECT_BUFFER &&
        query<cl_uint>(next.clGetImageInfo, object, CL_IMAGE_NUM_MIP_LEVELS) > 1) {
        throw Error("they can write to an image with mipmaps");
    }
    for (; object != nullptr; object = property<cl_mem>(object, CL_MEM_ASSOCIATED_MEMOBJECT)) {
        if (property<cl_uint>(object, CL_MEM_MAP_COUNT) == 0) continue;
        throw Error("an argument is mapped, so the host may be using it; unmap it first");
    }
}

}  // namespace

void require_repeatable_code(cl_kernel kernel, cl_device_id device) {
    auto* program = query<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    const std::string options =
        query_text(next.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
    if (query<std::size_t>(next.clGetProgramBuildInfo, program, device,
                           CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0) {
        throw Error("their program has program-scope variables, which cannot be restored");
    }
    if (query<std::size_t>(next.clGetDeviceInfo, device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) == 0) {
        require_language_without_variables(program, options);
    }
    if (may_print(program, options)) {
        throw Error("their program uses printf, whose output would be repeated");
    }
}

std::vector<cl_mem> writable_objects(cl_kernel kernel) {
    const KernelArguments arguments = arguments_of(kernel);
    if (arguments.by_index.size() <
        query<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)) {
        throw Error("some of their arguments were not set, or were set before the tool started");
    }
    if (has_foreign_objects()) {
        throw Error("the program shares memory with OpenGL or EGL, which cannot be restored");
    }
    std::vector<cl_mem> objects;
    for (const auto& [index, argument] : arguments.by_index) {
        auto* const object = static_cast<cl_mem>(argument.value);
        if (argument.is_address || !is_live(object) || std::ranges::count(objects, object) > 0) {
            continue;
        }
        if (property<cl_mem_object_type>(object, CL_MEM_TYPE) == CL_MEM_OBJECT_PIPE) {
            throw Error("they use a pipe, which cannot be restored");
        }
        if (is_read_only_image(object)) continue;
        require_restorable(object);
        objects.push_back(object);
    }
    return objects;
}

std::vector<Addressed> reachable_allocations(cl_kernel kernel, cl_context context) {
    std::vector<Addressed> allocations = allocations_in(context);
    for (const Addressed& allocation : allocations) {
        if (allocation.sharing == Sharing::at_any_time) {
            throw Error(
                "their context has fine-grained SVM, or host or shared USM, which the host may be "
                "using meanwhile");
        }
        if (is_mapped_for_writing(allocation)) {
            throw Error("their context has SVM that is mapped for writing; unmap it first");
        }
    }
    const auto is_elsewhere = [&](const auto& entry) {
        const auto holds_it = [&](const Addressed& in) {
            return to_word(entry.second.value) - to_word(in.address) <= in.size_bytes;
        };
        return entry.second.is_address && entry.second.value != nullptr &&
               std::ranges::none_of(allocations, holds_it);
    };
    const KernelArguments arguments = arguments_of(kernel);
    if (arguments.may_use_any_address || std::ranges::any_of(arguments.by_index, is_elsewhere)) {
        throw Error("they use system SVM, and so can change any of the program's memory");
    }
    return allocations;
}

}  // namespace warpwave::opencl
