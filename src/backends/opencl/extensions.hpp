#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "backends/opencl/dispatch.hpp"

// Extension functions point straight into a driver, so the program is given wrappers of ours.
//
// A wrapper cannot trust a header: vendors add functions, and provisional extensions have changed
// their signatures. But every OpenCL argument and result is an integer or a pointer, and on x86-64
// and AArch64 a callee ignores surplus ones. So a wrapper takes and passes on a fixed number.
namespace warpwave::opencl {

using Word = std::uintptr_t;
constexpr std::size_t max_extension_arguments = 20;

// Casting to a narrow type drops the upper bits, which callers leave undefined.
template <typename Value>
Value from_word(Word word) {
    if constexpr (std::is_pointer_v<Value>) {
        return reinterpret_cast<Value>(word);  // NOLINT(performance-no-int-to-ptr)
    } else {
        return static_cast<Value>(word);
    }
}

inline Word to_word(const void* pointer) { return reinterpret_cast<Word>(pointer); }

class ExtensionCall {
  public:
    using Arguments = std::array<Word, max_extension_arguments>;

    ExtensionCall(void* function, const Arguments& arguments)
        : function_(function), arguments_(arguments) {}

    template <typename Value>
    Value argument(std::size_t index) const {
        return from_word<Value>(arguments_[index]);
    }

    void set_argument(std::size_t index, Word word) { arguments_[index] = word; }
    void set_argument(std::size_t index, const void* pointer) {
        set_argument(index, to_word(pointer));
    }

    // Calls the driver's function.
    Word forward() const {
        return std::apply(
            [this](auto... each) {
                return reinterpret_cast<Word (*)(decltype(each)...)>(function_)(each...);
            },
            arguments_);
    }

    // Calls an enqueue function, with `event` in place of the program's.
    cl_int forward_with_event(std::size_t event_index, cl_event* event) {
        set_argument(event_index, event);
        return from_word<cl_int>(forward());
    }

  private:
    void* function_;
    Arguments arguments_;
};

// A hook runs in place of the driver's function, and forwards the call itself.
using ExtensionHook = Word (*)(ExtensionCall& call);
void hook_extension(const char* name, ExtensionHook hook);

void hook_command_buffers();
void hook_unified_memory();

}  // namespace warpwave::opencl
