// As ROCr's HSA_TOOLS_LIB, it offers ROCr's real table as AMD's builds of ROCr do.
// TEST_HSA_LAYOUT="MAJOR COUNT" makes it offer a copy whose AMD extension claims that version and
// number of functions, and say whether the copy was changed.
#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "register.hpp"

namespace {

constexpr uint32_t rocr_version = 11400;

// Each of HSA's tables. The root's entries are the others: first the core, then AMD's extension.
struct HsaTable {
    uint32_t major = 0;
    uint32_t size = 0;
    uint32_t step = 0;
    uint32_t reserved = 0;
    std::array<void*, 256> entries{};

    bool operator==(const HsaTable&) const = default;
};

HsaTable copy_of(const void* table, size_t size) {
    HsaTable copy;
    std::memcpy(static_cast<void*>(&copy), table, size);
    return copy;
}

HsaTable copy_of(const void* table) { return copy_of(table, copy_of(table, 8).size); }

// Stands for the functions of a later ROCr.
long newer(long a, long b, long c, long d, long e, long f, long g) {
    return a + b + c + d + e + f + g;
}

void offer_copy(const void* real, const char* layout) {
    static HsaTable root = copy_of(real);
    static HsaTable core = copy_of(root.entries[0]);
    static HsaTable extension = copy_of(root.entries[1]);
    root.entries[0] = &core;
    root.entries[1] = &extension;
    char* count = nullptr;
    extension.major = static_cast<uint32_t>(std::strtoul(layout, &count, 10));
    extension.size =
        static_cast<uint32_t>(offsetof(HsaTable, entries) + 8 * std::strtoul(count, nullptr, 10));
    constexpr std::array newer_entries{76, 78, 86};
    for (const int index : newer_entries) extension.entries[index] = reinterpret_cast<void*>(newer);
    const std::array before{core, extension};
    const int status = offer_table("hsa", rocr_version, &root);
    std::printf("offer_status %d\nchanged %d\n", status, before != std::array{core, extension});
    for (const int index : newer_entries) {
        const auto function = reinterpret_cast<decltype(&newer)>(extension.entries[index]);
        std::printf("entry_%d %ld\n", index, function(1, 2, 3, 4, 5, 6, index));
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" bool OnLoad(void* table, uint64_t /*version*/, uint64_t /*failed_count*/,
                       const char* const* /*failed_names*/) {
    if (const char* layout = std::getenv("TEST_HSA_LAYOUT")) {
        offer_copy(table, layout);
    } else {
        std::printf("offer_status %d\n", offer_table("hsa", rocr_version, table));
    }
    return true;
}
