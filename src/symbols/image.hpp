#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "records/code.hpp"

namespace warpwave::symbols {

// A code object's ELF file. The sections of a cubin all have the address 0, so there an address is
// a position in the file.
class Image {
  public:
    struct Function {
        std::string_view symbol;
        std::uint64_t address = 0;
        std::uint64_t size_bytes = 0;
        std::uint64_t symbol_index = 0;
    };

    // It refers to the bytes. Throws an Error if they are malformed, as do the other functions.
    Image(std::string_view bytes, records::Code::Format format);

    std::string_view bytes() const { return bytes_; }
    bool is_cubin() const { return format_ == records::Code::Format::cubin; }
    std::uint16_t machine() const { return machine_; }

    // Null if there is none.
    const Elf64_Shdr* section(std::string_view name) const;

    // Empty if there is no such section.
    std::string_view contents(std::string_view section_name) const;

    // The innermost, or null.
    const Function* function_at(std::uint64_t address) const;

    // As its author wrote it.
    std::string name_of(const Function& function) const;

    std::uint64_t address_of_symbol(std::uint64_t index) const;

    // From there to the end of its section. Empty if there is no code.
    std::string_view code_at(std::uint64_t address) const;

  private:
    void read_sections(const Elf64_Ehdr& header);
    void read_functions();
    std::string_view contents(const Elf64_Shdr& section) const;
    bool has_function(std::string_view symbol) const;

    std::string_view bytes_;
    records::Code::Format format_;
    std::uint16_t machine_ = 0;
    std::vector<Elf64_Shdr> sections_;
    std::map<std::string_view, std::size_t> section_indices_;
    std::string_view symbols_;
    std::vector<Function> functions_;  // by address
};

}  // namespace warpwave::symbols
