#include "analysis/launch_sites.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bare_name.hpp"
#include "base/kernel_names.hpp"

namespace warpwave::analysis {
namespace {

using records::Frame;
using Parts = std::initializer_list<std::string_view>;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool starts_with_any(std::string_view text, Parts parts) {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return text.starts_with(part); });
}

bool is_python(const Frame& frame) { return frame.module.empty(); }

bool is_installed_python(const Frame& frame) {
    const auto has = [&](std::string_view part) {
        return frame.file.find(part) != std::string::npos;
    };
    return has("-packages/") || has("/lib/python3") || frame.file.starts_with("<frozen");
}

// CUDA's runtime is usually linked into the program.
bool is_of_runtime(const Frame& frame) {
    return starts_with_any(file_name(frame.module),
                           {"libcuda.", "libcudart", "libcupti", "libOpenCL", "libamdhip64",
                            "libhsa-runtime", "librocprofiler-", "libasan", "libtsan"}) ||
           starts_with_any(frame.function, {"cudaLaunch", "cudaGraphLaunch", "libcudart_static",
                                            "__cudart", "__cudaLaunch", "cudaError cudaLaunch"}) ||
           frame.function.find("__device_stub__") != std::string::npos;
}

}  // namespace

std::vector<Frame> callers_of(const trace::Catalog& catalog, StackId stack,
                              const std::string& kernel_symbol) {
    const auto found = catalog.stacks.find(stack);
    if (found == catalog.stacks.end()) return {};
    const std::string kernel = demangled(kernel_symbol);
    std::vector<Frame> callers;
    const auto add = [&](FrameId id) {
        const auto frame = catalog.frames.find(id);
        if (frame != catalog.frames.end()) callers.push_back(frame->second);
    };
    std::ranges::for_each(found->second.python, add);
    const auto python_count = std::ssize(callers);
    std::ranges::for_each(found->second.native, add);
    const auto native = callers.begin() + python_count;
    // There a launch passes through a host function that has its kernel's name.
    const bool is_cuda = native != callers.end() && file_name(native->module).starts_with("libcu");
    const auto first_kept = std::find_if(native, callers.end(), [&](const Frame& frame) {
        return !is_of_runtime(frame) && !(is_cuda && frame.function == kernel);
    });
    callers.erase(native, first_kept);
    return callers;
}

const Frame& launch_site(const std::vector<Frame>& callers, const trace::Catalog& catalog) {
    const std::vector<std::string>& command = catalog.process.command;
    const auto preference = [&](const Frame& frame) {
        if (is_python(frame)) return is_installed_python(frame) ? 1 : 0;
        if (frame.line != 0) return 2;
        const bool is_in_program =
            !command.empty() && file_name(frame.module) == file_name(command[0]);
        return is_in_program ? 3 : 4;
    };
    return *std::ranges::min_element(callers, {}, preference);
}

std::string frame_text(const Frame& frame, PathStyle style) {
    const auto shown = [&](std::string_view path) {
        return style == PathStyle::whole ? path : file_name(path);
    };
    const std::string place = !frame.file.empty()
                                  ? fmt::format("{}:{}", shown(frame.file), frame.line)
                                  : fmt::format("{}+{:#x}", shown(frame.module), frame.address);
    if (frame.function.empty()) return place;
    const bool is_shortened = style == PathStyle::name && !is_python(frame);
    return place + " in " + (is_shortened ? bare_name(frame.function) : frame.function);
}

}  // namespace warpwave::analysis
