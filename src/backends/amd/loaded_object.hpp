#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace warpwave::amd {

// The program or a shared library, as the dynamic linker has mapped it.
class LoadedObject {
  public:
    // A place that the dynamic linker fills with the address of a symbol.
    struct Reference {
        const Elf64_Sym* symbol;
        std::uint64_t* place;
    };

    explicit LoadedObject(const dl_phdr_info& info);

    // Each is valid until it is unloaded.
    static std::vector<LoadedObject> all();

    std::string_view path() const { return path_; }
    bool is_named(std::string_view file_name_start) const;
    bool needs(std::string_view file_name_start) const;
    bool holds(const void* address) const;

    std::span<Elf64_Sym> symbols() const;
    std::string_view name_of(const Elf64_Sym& symbol) const { return strings_ + symbol.st_name; }
    std::uintptr_t base() const { return base_; }
    std::vector<Reference> references() const;

    // Also where the object is read-only. Throws an Error if the system forbids it.
    void overwrite(std::uint64_t* place, std::uint64_t value) const;

  private:
    const Elf64_Phdr* segment_holding(std::uintptr_t address, Elf64_Word type) const;
    std::uint64_t dynamic_value(Elf64_Sxword tag) const;
    template <typename Element>
    Element* dynamic_table(Elf64_Sxword tag) const;

    std::uintptr_t base_;
    std::string_view path_;
    std::span<const Elf64_Phdr> segments_;
    const Elf64_Dyn* dynamic_ = nullptr;
    const char* strings_ = nullptr;
};

// From the name of the file that holds `address`, as 10000 * major + 100 * minor + patch. Asking
// the runtime would start it.
std::uint64_t version_of_library(const void* address);

}  // namespace warpwave::amd
