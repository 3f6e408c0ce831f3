#include "backends/amd/hsa_layouts.hpp"

#include <rocprofiler-sdk/hsa/api_id.h>

#include <string>

#include "backends/amd/functions.hpp"
#include "base/error.hpp"

namespace warpwave::amd {
namespace {

// The start of every table. Within a major version, entries are appended, but see below.
struct Header {
    std::uint32_t major_version;
    std::uint32_t size_bytes;
    std::uint32_t step;
    std::uint32_t reserved;
};

struct Table {
    const char* name;
    Header* header;

    [[noreturn]] void refuse() const {
        const std::string facts = header == nullptr
                                      ? "is missing"
                                      : "has an unknown layout (version " +
                                            std::to_string(header->major_version) + ", " +
                                            std::to_string(header->size_bytes) + " bytes)";
        throw Error("its " + std::string(name) + " table " + facts);
    }

    std::span<void*> entries(std::uint32_t newest_version, std::size_t fewest) const {
        constexpr std::size_t largest_table_bytes = 64 << 10;
        if (fewest == 0 && header == nullptr) return {};
        if (header == nullptr || header->major_version == 0 ||
            header->major_version > newest_version ||
            header->size_bytes < sizeof(Header) + fewest * sizeof(void*) ||
            header->size_bytes > largest_table_bytes || header->size_bytes % sizeof(void*) != 0) {
            refuse();
        }
        return {reinterpret_cast<void**>(header + 1),
                (header->size_bytes - sizeof(Header)) / sizeof(void*)};
    }

    // Where ROCr lacks an extension, the header is blank, and the functions return an error.
    std::span<void*> entries_of_extension(Family family) const {
        if (header == nullptr || header->major_version != 0) return entries(2, 0);
        return {reinterpret_cast<void**>(header + 1), functions_of(family).size()};
    }

    // For a table without which all else can still be traced.
    std::span<void*> entries_if_known() const {
        return header != nullptr && header->major_version == 1 ? entries(1, 0) : std::span<void*>();
    }
};

// Version 1 had entries inserted in its middle, so there only the size tells the layout.
constexpr std::size_t entries_in_rocm_5_2 = 48;
constexpr std::size_t entries_in_rocm_5_6 =
    ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_portable_close_dmabuf + 1;

bool is_in_rocm_5_2(std::size_t operation) {
    return operation != ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_memory_async_copy_on_engine &&
           operation != ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_memory_copy_engine_status &&
           (operation < ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_spm_acquire ||
            operation > ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_spm_set_dest_buffer);
}

std::vector<std::uint16_t> amd_operations(const Table& table, std::size_t count) {
    const bool is_rocm_5_2 = table.header->major_version == 1 && count == entries_in_rocm_5_2;
    if (!is_rocm_5_2 && count < entries_in_rocm_5_6) table.refuse();
    std::vector<std::uint16_t> operations;
    for (const Function& function : functions_of(Family::hsa_amd_ext)) {
        if (operations.size() == count) break;
        if (!is_rocm_5_2 || is_in_rocm_5_2(function.operation)) {
            operations.push_back(function.operation);
        }
    }
    return operations;
}

}  // namespace

HsaTables read_hsa_tables(void* root) {
    const std::span<void*> members = Table{"root", static_cast<Header*>(root)}.entries(3, 4);
    const auto member = [&](const char* name, std::size_t index) {
        return Table{name, index < members.size() ? static_cast<Header*>(members[index]) : nullptr};
    };
    const Table amd = member("AMD extension", 1);
    HsaTables tables{
        .core = member("core", 0).entries(2, functions_of(Family::hsa_core).size()),
        .amd = amd.entries(2, entries_in_rocm_5_2),
        .finalizer = member("finalizer", 2).entries_of_extension(Family::hsa_finalize_ext),
        .image = member("image", 3).entries_of_extension(Family::hsa_image_ext),
        .tools = member("tools", 4).entries(1, 0),
        .pc_sampling = member("PC sampling", 5).entries_if_known()};
    tables.amd_operations = amd_operations(amd, tables.amd.size());
    tables.is_rocm_5 = amd.header->major_version == 1;
    return tables;
}

}  // namespace warpwave::amd
