#include "backends/amd/executable.hpp"

#include <elf.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <algorithm>
#include <cstring>

#include "backends/amd/agents.hpp"
#include "backends/amd/code_objects.hpp"
#include "base/file.hpp"
#include "base/pages.hpp"

namespace warpwave::amd {
namespace {

using Loader = hsa_ven_amd_loader_1_01_pfn_t;

// As LLVM's AMDGPU documentation lays it out.
struct KernelDescriptor {
    std::uint32_t sizes[4];
    std::int64_t entry_offset;
    std::uint32_t reserved[5];
    std::uint32_t resources_3;
    std::uint32_t resources_1;
    std::uint32_t resources_2;
    std::uint16_t properties;
};

// The descriptor counts registers in blocks, whose size depends on the architecture.
void count_registers(const KernelDescriptor& descriptor, std::string_view architecture,
                     runtime::Symbol& symbol) {
    const std::uint32_t vector_blocks = (descriptor.resources_1 & 0x3f) + 1;
    const std::uint32_t scalar_field = descriptor.resources_1 >> 6 & 0xf;
    symbol.scalar_registers = (scalar_field / 2 + 1) * 16;
    if (architecture == "gfx90a" || architecture.starts_with("gfx94") ||
        architecture.starts_with("gfx95")) {
        // Both kinds share one file.
        symbol.registers = ((descriptor.resources_3 & 0x3f) + 1) * 4;
        symbol.accumulation_registers =
            std::max(vector_blocks * 8, symbol.registers) - symbol.registers;
    } else if (architecture.starts_with("gfx1")) {
        const bool has_waves_of_32 = (descriptor.properties >> 10 & 1) != 0;
        symbol.registers = vector_blocks * (has_waves_of_32 ? 8 : 4);
        symbol.scalar_registers = 128;
    } else {
        symbol.registers = vector_blocks * 4;
        if (architecture == "gfx908") symbol.accumulation_registers = symbol.registers;
    }
}

// HSA gives a length, and then the text without an end.
std::string query_text(auto get_info, auto subject, auto length_attribute, auto attribute) {
    std::string text(query<std::uint32_t>(get_info, subject, length_attribute), '\0');
    check(get_info(subject, attribute, text.data()), "give a name");
    return text.c_str();  // NOLINT(readability-redundant-string-cstr): drops any padding
}

// Collects what one of HSA's iteration functions visits.
template <typename Item>
hsa_status_t append(hsa_executable_t /*executable*/, Item item, void* list) noexcept {
    try {
        static_cast<std::vector<Item>*>(list)->push_back(item);
        return HSA_STATUS_SUCCESS;
    } catch (const std::bad_alloc&) {
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
}

runtime::Placement read_placement(const Loader& loader, hsa_loaded_code_object_t object) {
#define ATTRIBUTE(name) HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##name
    const auto get_info = loader.hsa_ven_amd_loader_loaded_code_object_get_info;
    const auto word = [&](auto attribute) {
        return query<std::uint64_t>(get_info, object, attribute);
    };
    runtime::Placement place{
        .uri = query_text(get_info, object, ATTRIBUTE(URI_LENGTH), ATTRIBUTE(URI)),
        .agent_handle = word(ATTRIBUTE(AGENT)),
        .load_address = word(ATTRIBUTE(LOAD_BASE)),
        .load_bytes = word(ATTRIBUTE(LOAD_SIZE)),
        .load_delta = static_cast<std::int64_t>(word(ATTRIBUTE(LOAD_DELTA)))};
    if (word(ATTRIBUTE(CODE_OBJECT_STORAGE_TYPE)) ==
        HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE) {
        place.file = query<int>(get_info, object, ATTRIBUTE(CODE_OBJECT_STORAGE_FILE));
    } else {
        place.image_address = word(ATTRIBUTE(CODE_OBJECT_STORAGE_MEMORY_BASE));
        place.image_bytes = word(ATTRIBUTE(CODE_OBJECT_STORAGE_MEMORY_SIZE));
    }
    return place;
#undef ATTRIBUTE
}

runtime::Symbol read_symbol(hsa_executable_symbol_t handle) {
#define ATTRIBUTE(name) HSA_EXECUTABLE_SYMBOL_INFO_##name
    const auto get_info = HSA_CORE(hsa_executable_symbol_get_info);
    const auto size = [&](auto attribute) {
        return query<std::uint32_t>(get_info, handle, attribute);
    };
    runtime::Symbol symbol{
        .name = query_text(get_info, handle, ATTRIBUTE(NAME_LENGTH), ATTRIBUTE(NAME)),
        .argument_bytes = size(ATTRIBUTE(KERNEL_KERNARG_SEGMENT_SIZE)),
        .shared_bytes = size(ATTRIBUTE(KERNEL_GROUP_SEGMENT_SIZE)),
        .private_bytes = size(ATTRIBUTE(KERNEL_PRIVATE_SEGMENT_SIZE)),
        .argument_alignment = size(ATTRIBUTE(KERNEL_KERNARG_SEGMENT_ALIGNMENT)),
        .descriptor = query<std::uint64_t>(get_info, handle, ATTRIBUTE(KERNEL_OBJECT))};
    symbol.host_function = host_function_of(without_descriptor_suffix(symbol.name));
    return symbol;
#undef ATTRIBUTE
}

Loader find_loader() {
    Loader loader{};
    check(HSA_CORE(hsa_system_get_major_extension_table)(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader,
                                                         &loader),
          "give its loader's functions");
    return loader;
}

// The device's copy of a code object may be out of the host's reach.
const void* hosts_copy_of(const Loader& loader, std::uint64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const on_device = reinterpret_cast<const void*>(address);
    return query<const void*>(loader.hsa_ven_amd_loader_query_host_address, on_device);
}

// Linkers put the headers in the first segment. Empty if they are not there.
std::span<const Elf64_Phdr> segments_of(const runtime::Placement& place) {
    const auto* const image =
        static_cast<const char*>(hosts_copy_of(find_loader(), place.load_address));
    if (image == nullptr || place.load_bytes < sizeof(Elf64_Ehdr)) return {};
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phoff > place.load_bytes ||
        header.e_phnum * sizeof(Elf64_Phdr) > place.load_bytes - header.e_phoff) {
        return {};
    }
    return {reinterpret_cast<const Elf64_Phdr*>(image + header.e_phoff), header.e_phnum};
}

void read_descriptor(const Loader& loader, std::string_view architecture, runtime::Symbol& symbol) {
    const void* const on_host = hosts_copy_of(loader, symbol.descriptor);
    if (on_host == nullptr) return;
    KernelDescriptor descriptor{};
    std::memcpy(&descriptor, on_host, sizeof descriptor);
    symbol.entry_offset = descriptor.entry_offset;
    count_registers(descriptor, architecture, symbol);
}

std::vector<runtime::Symbol> read_kernels(hsa_executable_t executable) {
    std::vector<hsa_executable_symbol_t> handles;
    check(HSA_CORE(hsa_executable_iterate_symbols)(executable, append<hsa_executable_symbol_t>,
                                                   &handles),
          "list the symbols of an executable");
    std::vector<runtime::Symbol> kernels;
    for (const hsa_executable_symbol_t handle : handles) {
        const auto kind = query<hsa_symbol_kind_t>(HSA_CORE(hsa_executable_symbol_get_info), handle,
                                                   HSA_EXECUTABLE_SYMBOL_INFO_TYPE);
        if (kind == HSA_SYMBOL_KIND_KERNEL) kernels.push_back(read_symbol(handle));
    }
    // HSA's own order is that of a hash table.
    std::ranges::sort(kernels, {}, &runtime::Symbol::descriptor);
    return kernels;
}

}  // namespace

std::vector<runtime::CodeObject> read_executable(hsa_executable_t executable) {
    const Loader loader = find_loader();
    std::vector<hsa_loaded_code_object_t> handles;
    check(loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(
              executable, append<hsa_loaded_code_object_t>, &handles),
          "list the code objects of an executable");
    const std::vector<runtime::Symbol> kernels = read_kernels(executable);

    std::vector<runtime::CodeObject> objects;
    for (const hsa_loaded_code_object_t handle : handles) {
        const runtime::Placement place = read_placement(loader, handle);
        const hsa_agent_t agent{place.agent_handle};
        if (agent.handle == 0) continue;  // it holds variables, for no one device
        const auto architecture =
            query<std::array<char, 64>>(HSA_CORE(hsa_agent_get_info), agent, HSA_AGENT_INFO_NAME);
        runtime::CodeObject& object = objects.emplace_back();
        object.agent = agent_of(agent);
        object.placement = place;
        for (const runtime::Symbol& kernel : kernels) {
            if (kernel.descriptor - place.load_address >= place.load_bytes) continue;
            read_descriptor(loader, architecture.data(), object.symbols.emplace_back(kernel));
        }
    }
    return objects;
}

std::string image_of(const runtime::Placement& place) {
    if (place.file) {
        const std::string path = "/proc/self/fd/" + std::to_string(*place.file);
        return read_small_file(path, std::size_t{1} << 30).value_or("");
    }
    if (place.image_bytes == 0 || !is_mapped(place.image_address) ||
        !is_mapped(place.image_address + place.image_bytes - 1)) {
        return {};
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<const char*>(place.image_address), place.image_bytes};
}

std::vector<MemoryRange> variables_of(const runtime::Placement& place) {
    const std::span<const Elf64_Phdr> segments = segments_of(place);
    if (segments.empty()) return {{place.load_address, place.load_bytes}};
    std::vector<MemoryRange> ranges;
    for (const Elf64_Phdr& segment : segments) {
        const bool is_constant_once_loaded = std::ranges::any_of(segments, [&](const auto& other) {
            return other.p_type == PT_GNU_RELRO && other.p_vaddr == segment.p_vaddr &&
                   other.p_memsz >= segment.p_memsz;
        });
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
        if (is_constant_once_loaded || segment.p_memsz == 0) continue;
        ranges.push_back({segment.p_vaddr + place.load_delta, segment.p_memsz});
    }
    return ranges;
}

}  // namespace warpwave::amd
