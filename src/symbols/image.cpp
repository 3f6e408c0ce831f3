#include "symbols/image.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/kernel_names.hpp"

namespace warpwave::symbols {

Image::Image(std::string_view bytes, records::Code::Format format)
    : bytes_(bytes), format_(format) {
    if (!bytes.starts_with(ELFMAG)) throw Error("it is not an ELF file");
    const auto header = value_at<Elf64_Ehdr>(bytes, 0);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        throw Error("it is not a 64-bit, little-endian ELF file");
    }
    machine_ = header.e_machine;
    if (header.e_shoff == 0) return;
    read_sections(header);
    read_functions();
}

void Image::read_sections(const Elf64_Ehdr& header) {
    // Numbers that do not fit the file's header are in the first section's.
    const auto first = value_at<Elf64_Shdr>(bytes_, header.e_shoff);
    const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
    const std::size_t names = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
    if (names >= count) throw Error("its sections have no names");
    for (std::uint64_t index = 0; index < count; ++index) {
        sections_.push_back(value_at<Elf64_Shdr>(bytes_, header.e_shoff + index * sizeof first));
        if (is_cubin()) sections_.back().sh_addr = sections_.back().sh_offset;
    }
    for (std::size_t index = 0; index < count; ++index) {
        section_indices_.emplace(text_at(contents(sections_[names]), sections_[index].sh_name),
                                 index);
    }
}

void Image::read_functions() {
    const Elf64_Shdr* table = section(".symtab");
    if (table == nullptr) table = section(".dynsym");
    if (table == nullptr) return;
    if (table->sh_link >= sections_.size()) throw Error("its symbols have no names");
    symbols_ = contents(*table);
    const std::string_view names = contents(sections_[table->sh_link]);
    for (std::uint64_t index = 0; index < symbols_.size() / sizeof(Elf64_Sym); ++index) {
        const auto symbol = value_at<Elf64_Sym>(symbols_, index * sizeof(Elf64_Sym));
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        functions_.push_back(
            {text_at(names, symbol.st_name), address_of_symbol(index), symbol.st_size, index});
    }
    std::ranges::stable_sort(functions_, {}, &Function::address);
}

std::uint64_t Image::address_of_symbol(std::uint64_t index) const {
    const auto symbol = value_at<Elf64_Sym>(symbols_, index * sizeof(Elf64_Sym));
    if (!is_cubin()) return symbol.st_value;
    std::size_t section_index = symbol.st_shndx;
    if (section_index == SHN_XINDEX) {
        section_index = value_at<Elf64_Word>(contents(".symtab_shndx"), index * sizeof(Elf64_Word));
    }
    return symbol.st_value +
           (section_index < sections_.size() ? sections_[section_index].sh_addr : 0);
}

const Elf64_Shdr* Image::section(std::string_view name) const {
    const auto found = section_indices_.find(name);
    return found != section_indices_.end() ? &sections_[found->second] : nullptr;
}

std::string_view Image::contents(const Elf64_Shdr& section) const {
    return section.sh_type == SHT_NOBITS ? "" : part(bytes_, section.sh_offset, section.sh_size);
}

std::string_view Image::contents(std::string_view section_name) const {
    const Elf64_Shdr* const found = section(section_name);
    return found != nullptr ? contents(*found) : "";
}

const Image::Function* Image::function_at(std::uint64_t address) const {
    // A kernel of a cubin holds the functions that it calls, and ends after them.
    constexpr int most_inner_functions = 256;
    auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
    for (int step = 0; step < most_inner_functions && after != functions_.begin(); ++step) {
        const Function& function = *--after;
        if (address - function.address < function.size_bytes) return &function;
    }
    return nullptr;
}

bool Image::has_function(std::string_view symbol) const {
    return std::ranges::find(functions_, symbol, &Function::symbol) != functions_.end();
}

std::string Image::name_of(const Function& function) const {
    std::string_view name = function.symbol;
    // A cubin's inner functions are named $<kernel>$<function>.
    if (is_cubin() && name.starts_with('$')) name.remove_prefix(name.rfind('$') + 1);

    // PoCL makes three functions of a kernel, and names the last ..._workgroup_fast.
    constexpr std::string_view pocl_prefix = "_pocl_kernel_";
    if (name.starts_with(pocl_prefix)) {
        const bool is_plain = has_function(std::string(name) + "_workgroup_fast");
        name.remove_prefix(pocl_prefix.size());
        if (!is_plain) name = name.substr(0, name.rfind("_workgroup"));
    }
    constexpr std::size_t longest_name_bytes = 8192;
    return demangled(std::string(name.substr(0, longest_name_bytes))).substr(0, longest_name_bytes);
}

std::string_view Image::code_at(std::uint64_t address) const {
    for (const Elf64_Shdr& each : sections_) {
        if ((each.sh_flags & SHF_EXECINSTR) == 0 || each.sh_type == SHT_NOBITS) continue;
        if (address - each.sh_addr < each.sh_size)
            return contents(each).substr(address - each.sh_addr);
    }
    return {};
}

}  // namespace warpwave::symbols
