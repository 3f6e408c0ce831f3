#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.hpp"

// The definitions that say where kernels were launched from. As with the others: append, and never
// reorder.
namespace warpwave::records {

// A place in the host's code. What is not known of it is empty or 0. The profiled process gives
// only the module and address of native code, and a later definition has the rest.
struct Frame {
    FrameId id{};
    std::string module;         // the path of a program or library; empty for Python
    std::uint64_t address = 0;  // in that ELF file, of a byte of the call
    std::string function;
    std::string file;
    std::uint32_t line = 0;

    auto operator<=>(const Frame&) const = default;  // NOLINT(modernize-use-nullptr)

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.module, self.address, self.function, self.file, self.line);
    }
};

// Both lists begin with the innermost call. One stack may have several ids.
struct Stack {
    StackId id{};
    std::vector<FrameId> native;
    std::vector<FrameId> python;

    static void fields(auto& self, auto& visit) { visit(self.id, self.native, self.python); }
};

}  // namespace warpwave::records
