#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "records/code.hpp"

namespace warpwave::trace {

// Says that the sampled and counted instructions of a code object have been looked up in its image.
// It is stored as the object's attachment of the kind `disassembly`: append, and never reorder.
struct Resolution {
    // For want of a library or a tool, so another machine may do better.
    bool lacks_text = false;
    bool lacks_lines = false;
    std::map<std::string, std::uint64_t> function_offsets;

    static void fields(auto& self, auto& visit) {
        visit(self.lacks_text, self.lacks_lines, self.function_offsets);
    }
};

// The Instruction definitions of a trace. It keeps each name once, however long and frequent.
class InstructionTable {
  public:
    // Valid until the table changes. What is not known is empty or 0.
    struct Facts {
        std::string_view function;
        std::string_view text;
        std::string_view file;
        std::uint32_t line = 0;
    };

    // What it says replaces what was known, and the rest stays.
    void add(const records::Instruction& instruction);

    Facts at(CodeObjectId object, std::uint64_t offset) const;

    void for_each(const std::function<void(const records::Instruction&)>& visit) const;

  private:
    struct Entry {
        std::uint32_t function = 0;
        std::uint32_t text = 0;
        std::uint32_t file = 0;
        std::uint32_t line = 0;
    };

    std::uint32_t index_of(const std::string& name);

    std::map<std::pair<CodeObjectId, std::uint64_t>, Entry> entries_;
    std::vector<std::string> names_{""};
    std::unordered_map<std::string, std::uint32_t> indices_;
};

}  // namespace warpwave::trace
