#include "analysis/launch_sites.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bare_name.hpp"
#include "base/file.hpp"
#include "base/kernel_names.hpp"

namespace warpwave::analysis {
namespace {

using records::Frame;
using Parts = std::initializer_list<std::string_view>;

// Such as "AddmmBackward0", or empty. PyTorch runs these on a thread without Python.
std::string_view backward_step(std::string_view function) {
    constexpr std::string_view prefix = "torch::autograd::generated::";
    if (!function.starts_with(prefix)) return {};
    function.remove_prefix(prefix.size());
    const std::string_view step = function.substr(0, function.find_first_of("_:("));
    return step.find("Backward") != std::string_view::npos ? step : "";
}

bool starts_with_any(std::string_view text, Parts parts) {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return text.starts_with(part); });
}

bool is_python(const Frame& frame) { return frame.module.empty(); }

bool is_installed_python(const Frame& frame) {
    const auto has = [&](std::string_view part) {
        return frame.file.find(part) != std::string::npos;
    };
    const bool is_generated = frame.file.starts_with('<') && has(" ");  // as "<frozen runpy>"
    return has("-packages/") || has("/lib/python3") || is_generated;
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
        if (!backward_step(frame.function).empty()) return 3;
        const bool is_in_program =
            !command.empty() && file_name(frame.module) == file_name(command[0]);
        if (is_in_program) return 4;
        return frame.function.empty() ? 6 : 5;
    };
    return *std::ranges::min_element(callers, {}, preference);
}

std::string without_qualifiers(std::string_view function) {
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    if (!function.ends_with(')')) return std::string(function);
    if (function.starts_with("void ")) function.remove_prefix(5);
    std::string brief;
    std::size_t word_start = 0;
    int depth = 0;
    for (; !function.empty() && (depth > 0 || brief.empty() || function[0] != '(');
         function.remove_prefix(1)) {
        const char letter = function[0];
        if (function.starts_with(anonymous)) {
            function.remove_prefix(anonymous.size() - 1);
        } else if (function.starts_with("::") && word_start < brief.size()) {
            brief.resize(word_start);
            function.remove_prefix(1);
        } else {
            brief += letter;
            depth += letter == '<' ? 1 : letter == '>' ? -1 : 0;
            if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '_')
                word_start = brief.size();
        }
    }
    return brief;
}

std::string frame_text(const Frame& frame, PathStyle style) {
    const bool is_whole = style == PathStyle::whole;
    const auto shown = [&](std::string_view path) { return is_whole ? path : file_name(path); };
    if (!is_whole && !backward_step(frame.function).empty())
        return std::string(backward_step(frame.function));
    const std::string function =
        is_whole || is_python(frame) ? frame.function : bare_name(frame.function);
    if (!frame.file.empty()) {
        return fmt::format("{}:{}{}{}", shown(frame.file), frame.line,
                           function.empty() ? "" : " in ", function);
    }
    return fmt::format("{}{}{}+{:#x}", function, function.empty() ? "" : " at ",
                       shown(frame.module), frame.address);
}

}  // namespace warpwave::analysis
