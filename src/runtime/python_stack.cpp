#include "runtime/python_stack.hpp"

#include <dlfcn.h>
#include <sys/types.h>

#include <array>
#include <cstdio>
#include <optional>
#include <string_view>

#include "runtime/definitions.hpp"

namespace warpwave::runtime {
namespace {

using Object = const void*;

template <typename Value = Object>
Value field(Object object, std::size_t offset) {
    return *reinterpret_cast<const Value*>(static_cast<const char*>(object) + offset);
}

// Offsets that are the same in every version with the interpreter's lock.
constexpr std::size_t type_of_object = 8;
constexpr std::size_t size_of_type = 32;
constexpr std::size_t members_of_type = 240;

// Where a version keeps its frames. CPython has no way to walk them that allocates nothing.
struct Layout {
    int minor_version;
    std::size_t frame_of_thread;
    std::optional<std::size_t> frame_of_c_frame;  // if the thread points to that instead
    std::size_t code_of_frame;
    std::size_t caller_of_frame;
    const char* line_function;  // null if there is none that takes a frame
};

constexpr std::array<Layout, 7> layouts{{
    {8, 24, {}, 32, 24, "PyFrame_GetLineNumber"},
    {9, 24, {}, 32, 24, "PyFrame_GetLineNumber"},
    {10, 24, {}, 32, 24, "PyFrame_GetLineNumber"},
    {11, 56, 8, 32, 48, nullptr},
    {12, 56, 0, 0, 8, "PyUnstable_InterpreterFrame_GetLine"},
    {13, 72, {}, 0, 8, "PyUnstable_InterpreterFrame_GetLine"},
    {14, 72, {}, 0, 8, "PyUnstable_InterpreterFrame_GetLine"},
}};

template <typename Function>
Function* find(const char* name) {
    void* const found = name != nullptr ? dlsym(RTLD_DEFAULT, name) : nullptr;
    if (found == nullptr) dlerror();
    return reinterpret_cast<Function*>(found);
}

const Layout* find_layout() {
    auto* const get_version = find<const char*()>("Py_GetVersion");
    if (get_version == nullptr) return nullptr;
    const std::string version = get_version();
    int minor = 0;
    std::sscanf(version.c_str(), "3.%d", &minor);
    const bool is_free_threaded = version.find("free-threading") != std::string::npos;
    for (const Layout& layout : layouts) {
        if (layout.minor_version == minor && !is_free_threaded) return &layout;
    }
    notify(records::Notice::Level::note,
           "Python's lines are not recorded, as that takes CPython 3.8 to 3.14 with the "
           "interpreter's lock, and this is " +
               version.substr(0, std::min(version.find(" ("), version.find(" |"))));
    return nullptr;
}

void append_utf8(std::string& text, std::uint32_t code) {
    const bool is_escaped_byte = code >= 0xdc80 && code <= 0xdcff;  // of a path that is not UTF-8
    if (code < 0x80 || is_escaped_byte) return text.push_back(static_cast<char>(code));
    const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text.push_back(static_cast<char>(0xff80 >> following | code >> 6 * following));
    for (int left = following - 1; left >= 0; --left) {
        text.push_back(static_cast<char>(0x80 | (code >> 6 * left & 0x3f)));
    }
}

// It calls only functions that need no lock.
class Interpreter {
  public:
    Object innermost_frame() const {
        if (layout_ == nullptr || file_of_code_ == 0 || is_initialized_() == 0) return nullptr;
        const Object thread = this_thread_();
        const Object frame = thread != nullptr ? field(thread, layout_->frame_of_thread) : nullptr;
        if (frame == nullptr || !layout_->frame_of_c_frame) return frame;
        return field(frame, *layout_->frame_of_c_frame);
    }

    Object caller_of(Object frame) const { return field(frame, layout_->caller_of_frame); }

    // Null for the frames with which the interpreter marks its own entries.
    Object code_of(Object frame) const {
        const auto tagged = field<const char*>(frame, layout_->code_of_frame);
        const Object code = tagged - reinterpret_cast<std::uintptr_t>(tagged) % 4;
        return code != nullptr && field(code, type_of_object) == code_type_ ? code : nullptr;
    }

    Object file_of(Object code) const { return field(code, file_of_code_); }
    Object name_of(Object code) const { return field(code, name_of_code_); }

    int line_of(Object frame, Object code) const {
        if (line_of_frame_ != nullptr) return line_of_frame_(frame);
        constexpr std::size_t instruction_of_frame = 56;
        const char* const first_instruction =
            static_cast<const char*>(code) + field<ssize_t>(code_type_, size_of_type);
        const auto offset = field<const char*>(frame, instruction_of_frame) - first_instruction;
        return line_at_(code, static_cast<int>(offset));
    }

    // That of str itself, as a subclass could run Python code for its own.
    std::uint64_t hash_of(Object text) const {
        constexpr std::size_t hash_of_type = 120;
        return field<ssize_t (*)(Object)>(text_type_, hash_of_type)(text);
    }

    std::string utf8_of(Object text) const {
        std::string bytes;
        for (ssize_t index = 0; index < length_of_(text) && bytes.size() < max_text_bytes;
             ++index) {
            append_utf8(bytes, character_of_(text, index));
        }
        return bytes;
    }

  private:
    std::size_t member_of_code(std::string_view name) const {
        struct Member {
            const char* name;
            int type;
            ssize_t offset;
            int flags;
            const char* description;
        };
        if (layout_ == nullptr || code_type_ == nullptr) return 0;
        const auto* member = field<const Member*>(code_type_, members_of_type);
        while (member->name != nullptr && member->name != name) ++member;
        return member->offset;
    }

    const Layout* layout_ = find_layout();
    Object code_type_ = find<void>("PyCode_Type");
    Object text_type_ = find<void>("PyUnicode_Type");
    std::size_t file_of_code_ = member_of_code("co_filename");
    std::size_t name_of_code_ = member_of_code("co_name");
    int (*is_initialized_)() = find<int()>("Py_IsInitialized");
    Object (*this_thread_)() = find<Object()>("PyGILState_GetThisThreadState");
    int (*line_of_frame_)(Object) = find<int(Object)>(layout_ != nullptr ? layout_->line_function
                                                                         : nullptr);
    int (*line_at_)(Object, int) = find<int(Object, int)>("PyCode_Addr2Line");
    ssize_t (*length_of_)(Object) = find<ssize_t(Object)>("PyUnicode_GetLength");
    std::uint32_t (*character_of_)(Object, ssize_t) =
        find<std::uint32_t(Object, ssize_t)>("PyUnicode_ReadChar");
};

const Interpreter& interpreter() {
    static const Interpreter found;
    return found;
}

}  // namespace

PythonStack::PythonStack() {
    constexpr std::size_t most_calls = 64;
    const Interpreter& python = interpreter();
    for (Object frame = python.innermost_frame(); frame != nullptr && calls_.size() < most_calls;
         frame = python.caller_of(frame)) {
        const Object code = python.code_of(frame);
        if (code == nullptr) continue;
        const auto line = static_cast<std::uint32_t>(std::max(python.line_of(frame, code), 0));
        calls_.push_back({python.file_of(code), python.name_of(code), line});
    }
}

// Not the objects' addresses, which later ones may get.
void PythonStack::add_fingerprint_to(std::vector<std::uint64_t>& words) const {
    for (const auto& [file, function, line] : calls_) {
        words.insert(words.end(),
                     {interpreter().hash_of(file), interpreter().hash_of(function) + line});
    }
}

std::vector<records::Frame> PythonStack::frames() const {
    std::vector<records::Frame> frames;
    for (const auto& [file, function, line] : calls_) {
        records::Frame frame{.function = interpreter().utf8_of(function),
                             .file = interpreter().utf8_of(file),
                             .line = line};
        if (frame.file != "<shim>") frames.push_back(std::move(frame));  // 3.12's mark of an entry
    }
    return frames;
}

}  // namespace warpwave::runtime
