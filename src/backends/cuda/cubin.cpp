#include "backends/cuda/cubin.hpp"

#include <elf.h>

#include <map>
#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {
namespace {

constexpr unsigned char entry_point_flag = 0x10;  // in a symbol's st_other

// Attributes in the .nv.info sections.
constexpr std::uint8_t stack_bytes_attribute = 0x12;
constexpr std::uint8_t argument_bytes_attribute = 0x19;
constexpr std::uint8_t registers_attribute = 0x2f;

// From sm_90 on, a kernel's shared section begins with this much for the system's use.
constexpr std::uint64_t reserved_shared_bytes = 1024;

class Sections {
  public:
    explicit Sections(std::string_view file) : file_(file) {
        const auto header = value_at<Elf64_Ehdr>(file, 0);
        if (!file.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) {
            throw Error("a cubin is not a 64-bit ELF file");
        }
        const auto section = [&](std::uint64_t index) {
            return value_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
        };
        // Numbers that do not fit the file's header are in the first section's.
        const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
        const auto names =
            section(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section(0).sh_link);
        for (std::uint64_t index = 0; index < count; ++index) {
            const Elf64_Shdr each = section(index);
            by_name_.emplace(text_at(part(file, names.sh_offset, names.sh_size), each.sh_name),
                             Section{each, index});
            offsets_.push_back(each.sh_offset);
        }
    }

    bool has(std::string_view name) const { return by_name_.contains(name); }
    std::uint64_t size(std::string_view name) const {
        return has(name) ? by_name_.at(name).sh_size : 0;
    }

    bool has_index(std::string_view name, std::uint64_t index) const {
        return has(name) && by_name_.at(name).index == index;
    }

    std::uint64_t offset(std::uint64_t index) const {
        if (index >= offsets_.size()) throw Error("a cubin has a symbol in no section");
        return offsets_[index];
    }

    std::string_view contents(std::string_view name) const {
        return has(name) ? part(file_, by_name_.at(name).sh_offset, size(name)) : "";
    }

  private:
    struct Section : Elf64_Shdr {
        std::uint64_t index;
    };

    std::string_view file_;
    std::map<std::string_view, Section> by_name_;
    std::vector<std::uint64_t> offsets_;
};

struct ElfSymbol {
    Elf64_Sym symbol;
    std::uint64_t index;
    std::string_view name;
};

std::vector<ElfSymbol> symbols_in(const Sections& sections) {
    const std::string_view table = sections.contents(".symtab");
    const std::string_view names = sections.contents(".strtab");
    std::vector<ElfSymbol> symbols;
    for (std::uint64_t index = 0; index < table.size() / sizeof(Elf64_Sym); ++index) {
        const auto symbol = value_at<Elf64_Sym>(table, index * sizeof(Elf64_Sym));
        symbols.push_back({symbol, index, text_at(names, symbol.st_name)});
    }
    return symbols;
}

// Calls `visit(attribute, value)`. A value is two bytes, or has its length in those.
void for_each_attribute(std::string_view section, const auto& visit) {
    constexpr std::uint8_t sized_format = 4;
    for (std::uint64_t at = 0; at < section.size();) {
        const bool is_sized = value_at<std::uint8_t>(section, at) == sized_format;
        const std::uint64_t size = is_sized ? value_at<std::uint16_t>(section, at + 2) : 0;
        visit(value_at<std::uint8_t>(section, at + 1),
              is_sized ? part(section, at + 4, size) : part(section, at + 2, 2));
        at += 4 + size;
    }
}

runtime::Symbol describe(const Sections& sections, std::string_view name) {
    runtime::Symbol kernel{.name = std::string(name)};
    std::uint64_t shared_bytes = sections.size(".nv.shared." + kernel.name);
    if (sections.has(".nv.shared.reserved.0") && shared_bytes >= reserved_shared_bytes) {
        shared_bytes -= reserved_shared_bytes;
    }
    kernel.shared_bytes = static_cast<std::uint32_t>(shared_bytes);
    for_each_attribute(sections.contents(".nv.info." + kernel.name),
                       [&](auto attribute, auto value) {
                           if (attribute == argument_bytes_attribute)
                               kernel.argument_bytes = value_at<std::uint16_t>(value, 0);
                       });
    return kernel;
}

}  // namespace

std::vector<runtime::Symbol> read_kernels(std::string_view cubin) {
    const Sections sections(cubin);
    std::map<std::uint64_t, runtime::Symbol> by_index;
    for (const auto& [symbol, index, name] : symbols_in(sections)) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        if ((symbol.st_other & entry_point_flag) == 0) continue;
        by_index[index] = describe(sections, name);
    }
    for_each_attribute(sections.contents(".nv.info"), [&](auto attribute, auto value) {
        if (attribute != registers_attribute && attribute != stack_bytes_attribute) return;
        const auto kernel = by_index.find(value_at<std::uint32_t>(value, 0));
        if (kernel == by_index.end()) return;
        auto& field = attribute == registers_attribute ? kernel->second.registers
                                                       : kernel->second.private_bytes;
        field = value_at<std::uint32_t>(value, 4);
    });
    std::vector<runtime::Symbol> kernels;
    kernels.reserve(by_index.size());
    for (auto& [index, kernel] : by_index) kernels.push_back(std::move(kernel));
    return kernels;
}

FunctionOffsets read_function_offsets(std::string_view cubin) {
    const Sections sections(cubin);
    FunctionOffsets offsets;
    for (const auto& [symbol, index, name] : symbols_in(sections)) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const std::uint64_t section = symbol.st_shndx != SHN_XINDEX
                                          ? symbol.st_shndx
                                          : value_at<Elf64_Word>(sections.contents(".symtab_shndx"),
                                                                 index * sizeof(Elf64_Word));
        offsets[name] = sections.offset(section) + symbol.st_value;
    }
    return offsets;
}

Globals read_globals(std::string_view cubin) {
    const Sections sections(cubin);
    Globals globals;
    for (const auto& [symbol, index, name] : symbols_in(sections)) {
        if (name == "malloc" || name == "free") globals.uses_heap = true;
        if (name == "vprintf") globals.prints = true;
        if (name.find("LaunchDevice") != std::string_view::npos || name == "cudaGraphLaunch") {
            globals.launches_kernels = true;
        }
        const bool is_global = sections.has_index(".nv.global", symbol.st_shndx) ||
                               sections.has_index(".nv.global.init", symbol.st_shndx);
        if (is_global && symbol.st_size > 0) globals.variables.emplace_back(name);
    }
    return globals;
}

}  // namespace warpwave::cuda
