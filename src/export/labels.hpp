#pragma once

#include <string>

#include "analysis/activity.hpp"

// Short forms of what a trace names, for people.
namespace warpwave::exports {

// MEMORY_COPY_HOST_TO_DEVICE becomes "host to device".
std::string operation_words(std::string_view name);

// A kernel's name without its return type, namespaces and arguments, and of at most 80 bytes. Its
// template arguments stay, as they often tell what it does.
std::string brief_name(const std::string& kernel);

// The whole name if it has the room, or else one without those parts, which may still be too long.
std::string fitting_name(const std::string& kernel, std::size_t width);

// "1,024 x 128": the work-groups and their size, in the launches of a kernel that take most time.
std::string usual_launch(const analysis::Activity& activity, const std::string& kernel);

// The tool API's name for a type of instruction or a reason for a stall.
inline std::string sampling_enumerator(std::string_view family, std::string_view name) {
    return std::string("ROCPROFILER_PC_SAMPLING_INSTRUCTION_").append(family).append(name);
}

// The label, and then the name that the program gave the thread, if any.
inline std::string with_thread_name(const std::string& label, const trace::Catalog& catalog,
                                    ThreadId thread) {
    const std::string_view name = catalog.thread_name(thread);
    return name.empty() ? label : label + " " + std::string(name);
}

}  // namespace warpwave::exports
