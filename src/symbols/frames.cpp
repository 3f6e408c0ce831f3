#include "symbols/frames.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "symbols/child.hpp"
#include "symbols/dwarf_lines.hpp"
#include "symbols/resolve.hpp"

namespace warpwave::symbols {
namespace {

using records::Frame;
using Level = records::Notice::Level;

// The mapping ends with the child that makes it.
std::string_view map_file(const std::string& path) {
    const File file(path, O_RDONLY | O_NONBLOCK);
    void* const bytes = mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (bytes == MAP_FAILED) throw_errno("map", path);
    return {static_cast<const char*>(bytes), file.size()};
}

// nvcc passes a launch through a host function that has the line of the kernel's definition, and
// then through a stub. Either may be inlined.
Position launching_position(std::vector<Position> inlined, const Image::Function* callee) {
    const auto stub = std::find_if(inlined.rbegin(), inlined.rend(), [](const Position& each) {
        return each.file.ends_with(".stub.c");
    });
    const bool has_stub = stub != inlined.rend();
    inlined.erase(inlined.begin(), stub.base());
    const bool calls_stub =
        callee != nullptr && callee->symbol.find("__device_stub__Z") != std::string::npos;
    if ((has_stub || calls_stub) && inlined.size() > 1) inlined.erase(inlined.begin());
    return users_position(inlined);
}

// For each frame, the address of one in the same module that it calls.
using Callees = std::map<FrameId, std::uint64_t>;

Callees callees_in(const trace::Catalog& catalog) {
    Callees callees;
    for (const auto& [id, stack] : catalog.stacks) {
        for (std::size_t index = 1; index < stack.native.size(); ++index) {
            const auto callee = catalog.frames.find(stack.native[index - 1]);
            const auto caller = catalog.frames.find(stack.native[index]);
            if (callee == catalog.frames.end() || caller == catalog.frames.end()) continue;
            if (callee->second.module == caller->second.module)
                callees[caller->first] = callee->second.address;
        }
    }
    return callees;
}

// Functions come first, so that they are kept if looking for lines fails.
void resolve_module(const std::string& path, std::vector<Frame> frames, const Callees& callees,
                    const Define& define) {
    const Image image(map_file(path), records::Code::Format::host_elf);
    std::ranges::sort(frames, {}, &Frame::address);
    std::vector<std::uint64_t> addresses;
    for (Frame& frame : frames) {
        addresses.push_back(frame.address);
        const Image::Function* const function = image.function_at(frame.address);
        if (function == nullptr) continue;
        frame.function = image.name_of(*function);
        define(frame);
    }
    if (image.contents(".debug_line").empty()) return;
    if (!has_libdw()) {
        return define(records::Notice{
            Level::note, "the lines of native launches need libdw: install libdw1 or elfutils"});
    }
    const auto positions = find_positions(image, addresses);
    for (std::size_t index = 0; index < frames.size(); ++index) {
        Frame& frame = frames[index];
        const auto callee = callees.find(frame.id);
        const Position position = launching_position(
            positions[index],
            callee != callees.end() ? image.function_at(callee->second) : nullptr);
        if (position.line == 0 || is_runtime_header(position.file)) continue;
        frame.file = std::filesystem::path(position.file).lexically_normal();
        frame.line = position.line;
        define(frame);
    }
}

}  // namespace

void resolve_frames(const std::string& trace_path, const Define& define) {
    trace::Reader reader(trace_path);
    reader.skip_events();
    const trace::Catalog& catalog = reader.catalog();
    const Callees callees = callees_in(catalog);
    std::map<std::string, std::vector<Frame>> by_module;
    for (const auto& [id, frame] : catalog.frames) {
        if (frame.module.starts_with('/')) by_module[frame.module].push_back(frame);
    }
    for (const auto& module : by_module) {
        Child child(
            [&](const File& output) {
                resolve_module(module.first, module.second, callees, define_into(output));
            },
            TimeLimits().object_ns);
        child.wait();
        read_definitions(child.output(), define);
        if (!child.has_failed()) continue;
        define(records::Notice{Level::note, "the calls in '" + module.first +
                                                "' may lack names, as it could not be read"});
    }
}

}  // namespace warpwave::symbols
