#include "runtime/stacks.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

#include "runtime/python_stack.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::runtime {
namespace {

using records::Frame;

class NativeStack {
  public:
    NativeStack() { _Unwind_Backtrace(add, this); }

    std::span<const std::uintptr_t> addresses() const { return {addresses_.data(), depth_}; }

  private:
    static _Unwind_Reason_Code add(_Unwind_Context* context, void* stack) {
        NativeStack& self = *static_cast<NativeStack*>(stack);
        // What follows a call may belong to the next line.
        const std::uintptr_t after_call = _Unwind_GetIP(context);
        if (after_call != 0) self.addresses_[self.depth_++] = after_call - 1;
        return self.depth_ < self.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
    }

    std::array<std::uintptr_t, 128> addresses_{};
    std::size_t depth_ = 0;
};

// An address may mean something else once a library has been unloaded.
std::uint64_t count_unloads() {
    std::uint64_t count = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t, void* out) {
            *static_cast<std::uint64_t*>(out) = object->dlpi_subs;
            return 1;
        },
        &count);
    return count;
}

Frame frame_at(std::uintptr_t address) {
    Frame frame{.module = "(generated code)", .address = address};
    const auto take_if_inside = [](dl_phdr_info* object, std::size_t, void* out) {
        Frame& found = *static_cast<Frame*>(out);
        const std::uint64_t in_file = found.address - object->dlpi_addr;
        const auto holds_it = [&](const ElfW(Phdr) & segment) {
            return segment.p_type == PT_LOAD && in_file - segment.p_vaddr < segment.p_memsz;
        };
        if (std::none_of(object->dlpi_phdr, object->dlpi_phdr + object->dlpi_phnum, holds_it)) {
            return 0;
        }
        found.module = object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe";
        found.address = in_file;
        return 1;
    };
    if (dl_iterate_phdr(take_if_inside, &frame) == 0) return frame;
    std::error_code is_gone;
    const std::filesystem::path path = std::filesystem::canonical(frame.module, is_gone);
    if (!is_gone) frame.module = path;
    return frame;
}

std::vector<Frame> frames_of(const NativeStack& stack) {
    std::error_code ignored;
    const std::string ours = std::filesystem::canonical(library_folder(), ignored) / "libwarpwave";
    std::vector<Frame> frames;
    for (const std::uintptr_t address : stack.addresses()) {
        Frame frame = frame_at(address);
        if (!frame.module.starts_with(ours)) frames.push_back(std::move(frame));
    }
    return frames;
}

// The registry must be locked.
std::vector<FrameId> define_frames(std::vector<Frame> frames) {
    constexpr std::size_t bytes_per_entry = 192;
    Registry::Stacks& known = registry().stacks;
    std::vector<FrameId> ids;
    for (Frame& frame : frames) {
        const auto [place, is_new] = known.frames.try_emplace(frame);
        if (is_new) {
            frame.id = place->second = FrameId{++registry().last_frame_id};
            known.bytes += bytes_per_entry + frame.module.size() + frame.file.size();
            record(frame);
        }
        ids.push_back(place->second);
    }
    return ids;
}

}  // namespace

StackId define_current_stack() {
    constexpr std::size_t max_table_bytes = 16 << 20;
    const PythonStack python;  // its first use takes the loader's lock, which comes before ours
    // A fork waits for this lock, so no child inherits those of the unwinder or dl_iterate_phdr.
    const std::lock_guard lock(registry().mutex);
    const NativeStack native;
    std::vector<std::uint64_t> words{count_unloads(), native.addresses().size()};
    words.insert(words.end(), native.addresses().begin(), native.addresses().end());
    python.add_fingerprint_to(words);
    const std::string key(reinterpret_cast<const char*>(words.data()), words.size() * 8);

    Registry::Stacks& known = registry().stacks;
    if (const auto found = known.ids.find(key); found != known.ids.end()) return found->second;
    if (known.bytes > max_table_bytes) known = {};
    const records::Stack stack{StackId{++registry().last_stack_id},
                               define_frames(frames_of(native)), define_frames(python.frames())};
    record(stack);
    known.ids[key] = stack.id;
    known.bytes += 2 * key.size();
    return stack.id;
}

}  // namespace warpwave::runtime
