#include "kernel_names.hpp"

#include <elf.h>

#include <cstring>
#include <optional>
#include <string_view>

namespace stand_in {
namespace {

constexpr uint64_t page_bytes = 4096;

// ROCr loads a code object with its ELF header, at the start of a page.
std::optional<uint64_t> image_around(Memory& memory, uint64_t address) {
    const uint64_t lowest = memory.start_of_allocation(address);
    for (uint64_t page = address / page_bytes * page_bytes; page >= lowest; page -= page_bytes) {
        if (std::memcmp(memory.bytes(page, SELFMAG), ELFMAG, SELFMAG) == 0) return page;
    }
    return std::nullopt;
}

uint64_t dynamic_table(Memory& memory, uint64_t image, int64_t tag) {
    const auto& header = memory.at<Elf64_Ehdr>(image);
    for (const Elf64_Phdr& segment :
         std::span(&memory.at<Elf64_Phdr>(image + header.e_phoff), header.e_phnum)) {
        if (segment.p_type != PT_DYNAMIC) continue;
        for (const Elf64_Dyn& entry : std::span(&memory.at<Elf64_Dyn>(image + segment.p_vaddr),
                                                segment.p_memsz / sizeof(Elf64_Dyn))) {
            if (entry.d_tag == tag) return image + entry.d_un.d_ptr;
        }
    }
    return 0;
}

}  // namespace

std::string kernel_name(Memory& memory, uint64_t descriptor) {
    const std::optional<uint64_t> image = image_around(memory, descriptor);
    const uint64_t hash_table = image ? dynamic_table(memory, *image, DT_HASH) : 0;
    if (hash_table == 0) return {};
    const uint32_t count = memory.at<uint32_t>(hash_table + sizeof(uint32_t));
    const auto* symbols = &memory.at<Elf64_Sym>(dynamic_table(memory, *image, DT_SYMTAB));
    const char* strings = &memory.at<char>(dynamic_table(memory, *image, DT_STRTAB));
    for (const Elf64_Sym& symbol : std::span(symbols, count)) {
        if (*image + symbol.st_value != descriptor) continue;
        const std::string_view name = strings + symbol.st_name;
        return std::string(name.substr(0, name.rfind(".kd")));
    }
    return {};
}

}  // namespace stand_in
