#include "backends/amd/loaded_object.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::amd {
namespace {

template <typename Element>
Element* at(std::uintptr_t address) {
    return reinterpret_cast<Element*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// The symbols end with the chain of the last bucket.
std::size_t count_symbols(const std::uint32_t* gnu_hash) {
    const std::uint32_t first_hashed = gnu_hash[1];
    const std::span buckets(gnu_hash + 4 + 2 * gnu_hash[2], gnu_hash[0]);
    const std::uint32_t* const chains = buckets.data() + buckets.size();
    std::uint32_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
    if (last < first_hashed) return first_hashed;
    while ((chains[last - first_hashed] & 1) == 0) ++last;
    return last + 1;
}

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : base_(info.dlpi_addr), path_(info.dlpi_name), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    for (const Elf64_Phdr& segment : segments_) {
        if (segment.p_type == PT_DYNAMIC) dynamic_ = at<Elf64_Dyn>(base_ + segment.p_vaddr);
    }
    strings_ = dynamic_table<char>(DT_STRTAB);
}

std::vector<LoadedObject> LoadedObject::all() {
    std::vector<LoadedObject> objects;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* list) {
            static_cast<decltype(objects)*>(list)->emplace_back(*info);
            return 0;
        },
        &objects);
    return objects;
}

std::uint64_t LoadedObject::dynamic_value(Elf64_Sxword tag) const {
    for (const Elf64_Dyn* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

// The dynamic linker has added the base, unless the section is read-only.
template <typename Element>
Element* LoadedObject::dynamic_table(Elf64_Sxword tag) const {
    const std::uint64_t address = dynamic_value(tag);
    return at<Element>(address != 0 && address < base_ ? base_ + address : address);
}

bool LoadedObject::is_named(std::string_view file_name_start) const {
    return file_name(path_).starts_with(file_name_start);
}

bool LoadedObject::needs(std::string_view file_name_start) const {
    for (const Elf64_Dyn* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag != DT_NEEDED) continue;
        if (file_name(strings_ + entry->d_un.d_val).starts_with(file_name_start)) return true;
    }
    return false;
}

const Elf64_Phdr* LoadedObject::segment_holding(std::uintptr_t address, Elf64_Word type) const {
    const auto found = std::find_if(segments_.begin(), segments_.end(), [&](const auto& segment) {
        return segment.p_type == type && address - base_ - segment.p_vaddr < segment.p_memsz;
    });
    return found != segments_.end() ? &*found : nullptr;
}

bool LoadedObject::holds(const void* address) const {
    return segment_holding(reinterpret_cast<std::uintptr_t>(address), PT_LOAD) != nullptr;
}

std::span<Elf64_Sym> LoadedObject::symbols() const {
    auto* const table = dynamic_table<Elf64_Sym>(DT_SYMTAB);
    if (const auto* hash = dynamic_table<std::uint32_t>(DT_HASH)) return {table, hash[1]};
    const auto* const gnu_hash = dynamic_table<std::uint32_t>(DT_GNU_HASH);
    return {table, gnu_hash != nullptr ? count_symbols(gnu_hash) : 0};
}

std::vector<LoadedObject::Reference> LoadedObject::references() const {
    const auto* const table = dynamic_table<Elf64_Sym>(DT_SYMTAB);
    std::vector<Reference> found;
    for (const auto& [start, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
        for (const Elf64_Rela& relocation : std::span(dynamic_table<Elf64_Rela>(start),
                                                      dynamic_value(size) / sizeof(Elf64_Rela))) {
            const auto type = ELF64_R_TYPE(relocation.r_info);
            if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) {
                continue;
            }
            found.push_back({table + ELF64_R_SYM(relocation.r_info),
                             at<std::uint64_t>(base_ + relocation.r_offset)});
        }
    }
    return found;
}

void LoadedObject::overwrite(std::uint64_t* place, std::uint64_t value) const {
    const auto address = reinterpret_cast<std::uintptr_t>(place);
    const std::size_t page_bytes = getpagesize();
    const std::uintptr_t page = address / page_bytes * page_bytes;
    const Elf64_Word flags = segment_holding(address, PT_LOAD)->p_flags;
    // The last page of the part that is protected after relocation stays writable, unless it is
    // full.
    const bool is_writable =
        (flags & PF_W) != 0 && segment_holding(page + page_bytes - 1, PT_GNU_RELRO) == nullptr;
    const int protection = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (!is_writable && mprotect(at<void>(page), page_bytes, protection | PROT_WRITE) != 0) {
        throw_errno("change the bindings of", std::string(path_));
    }
    std::atomic_ref(*place).store(value);
    if (!is_writable) mprotect(at<void>(page), page_bytes, protection);
}

std::uint64_t version_of_library(const void* address) {
    char path[PATH_MAX] = {};
    if (realpath(library_holding(address).c_str(), path) == nullptr) return 0;
    const std::size_t suffix = std::string_view(path).rfind(".so.");
    if (suffix == std::string_view::npos) return 0;
    unsigned major = 0;
    unsigned minor = 0;
    unsigned patch = 0;  // a build number in HIP's name
    std::sscanf(path + suffix, ".so.%u.%u.%u", &major, &minor, &patch);
    return 10'000 * major + 100 * minor + (patch < 100 ? patch : 0);
}

}  // namespace warpwave::amd
