#include "backends/opencl/source_lines.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/opencl/devices.hpp"
#include "backends/opencl/enqueue.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::opencl {
namespace {

// PoCL reports options in words of its own, so ours stand between two of these.
constexpr std::string_view mark = "-D_WARPWAVE_SOURCE_LINES";
constexpr std::string_view with_lines = "-g";
constexpr std::string_view without_optimization = "-g -cl-opt-disable";

// Empty unless one of them can be sampled.
std::string_view additions_for(const std::vector<cl_device_id>& devices) {
    // Before that version, the optimised code has no line table.
    constexpr long first_with_optimized_lines = 5;
    for (cl_device_id device : devices) {
        if (device_of(device).sampled_pool == nullptr) continue;
        const std::string version = query_text(next.clGetDeviceInfo, device, CL_DRIVER_VERSION);
        return std::atol(version.c_str()) >= first_with_optimized_lines ? with_lines
                                                                        : without_optimization;
    }
    return {};
}

std::string_view additions_for(cl_program program) {
    return additions_for(
        query_list<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES));
}

bool has_source(cl_program program) {
    std::size_t size = 0;
    next.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
    return size > 1;
}

// Nothing if there are none.
std::optional<std::string> without_ours(std::string options) {
    std::size_t start = options.find(mark);
    if (start == std::string::npos) return std::nullopt;
    std::size_t end = options.rfind(mark) + mark.size();
    start > 0 ? --start : ++end;  // one space goes too
    return options.erase(start, end - start);
}

void note(const char* text) { runtime::notify(records::Notice::Level::note, text); }

cl_int compile(cl_program program, cl_uint device_count, const cl_device_id* devices,
               const char* options, cl_uint header_count, const cl_program* headers,
               const char** header_names, void (*notify)(cl_program, void*), void* user_data) {
    return next.clCompileProgram(program, device_count, devices,
                                 BuildOptions(program, options).text(), header_count, headers,
                                 header_names, notify, user_data);
}

cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                      size_t room, void* out, size_t* size_out) {
    std::optional<std::string> asked_for;
    runtime::guarded([&] {
        if (name != CL_PROGRAM_BUILD_OPTIONS) return;
        asked_for = without_ours(query_text(next.clGetProgramBuildInfo, program, device, name));
    });
    if (asked_for) return answer(asked_for->c_str(), asked_for->size() + 1, room, out, size_out);
    return next.clGetProgramBuildInfo(program, device, name, room, out, size_out);
}

cl_int get_info(cl_program program, cl_program_info name, size_t room, void* out,
                size_t* size_out) {
    const cl_int status = next.clGetProgramInfo(program, name, room, out, size_out);
    if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || out == nullptr) return status;
    afterwards([&] {
        if (additions_for(program) != without_optimization) return;
        note(
            "the program took a binary that --source-lines left unoptimised. If it keeps a cache "
            "of binaries, clear that, or its kernels will stay slow");
    });
    return status;
}

}  // namespace

BuildOptions::BuildOptions(cl_program program, const char* asked_for) noexcept
    : asked_for_(asked_for) {
    if (!runtime::settings().adds_source_lines) return;
    runtime::guarded([&] {
        const std::string_view added = additions_for(program);
        if (added.empty()) return;
        if (!has_source(program)) {
            return note(
                "--source-lines cannot add lines to an OpenCL program that is loaded from a binary "
                "or from SPIR-V. If the binary is from a cache of the program's, turn that off");
        }
        extend(added);
        note(added == with_lines
                 ? "--source-lines builds OpenCL programs with -g, which hardly changes their "
                   "speed"
                 : "--source-lines builds OpenCL programs with -g -cl-opt-disable, so "
                   "kernels run several times slower; PoCL 5 and later need only -g");
    });
}

// PoCL 7 drops the lines unless it is asked again.
BuildOptions::BuildOptions(cl_context linked_in, const char* asked_for) noexcept
    : asked_for_(asked_for) {
    if (!runtime::settings().adds_source_lines) return;
    runtime::guarded([&] {
        const auto devices =
            query_list<cl_device_id>(next.clGetContextInfo, linked_in, CL_CONTEXT_DEVICES);
        if (!additions_for(devices).empty()) extend(with_lines);
    });
}

void BuildOptions::extend(std::string_view added) {
    extended_ = asked_for_ != nullptr ? asked_for_ : "";
    for (const std::string_view option : {mark, added, mark}) {
        extended_.append(extended_.empty() ? "" : " ").append(option);
    }
}

void install_source_line_hooks(cl_icd_dispatch& table) {
    if (!runtime::settings().adds_source_lines) return;
    table.clCompileProgram = compile;
    table.clGetProgramBuildInfo = get_build_info;
    table.clGetProgramInfo = get_info;
}

}  // namespace warpwave::opencl
