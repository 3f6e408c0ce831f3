#include "records/fields.hpp"

#include <gtest/gtest.h>

#include "records/definitions.hpp"

namespace warpwave::records {
namespace {

Agent amd_gpu(std::size_t cache_count) {
    KfdNode node{.numbers = {{"hive_id", ~std::uint64_t{0}}}, .model = "aldebaran"};
    node.caches.assign(cache_count, {.first_processor = 0x8000'1000, .size_kib = 32, .type = 9});
    node.links.push_back({.to = AgentId::host, .flags = 3});
    node.is_visible_to_hip = false;
    return {.name = "gfx90a", .kfd = node};
}

TEST(Fields, KeepNestedStructsListsAndMaps) {
    const std::string bytes = encode_fields(amd_gpu(2));
    const KfdNode node = decode_fields<Agent>(bytes).kfd.value_or(KfdNode{});
    EXPECT_EQ(node.numbers.at("hive_id"), ~std::uint64_t{0});
    EXPECT_EQ(node.caches.at(1).type, 9U);
    EXPECT_EQ(node.links.at(0).to, AgentId::host);
    EXPECT_FALSE(node.is_visible_to_hip);
    EXPECT_FALSE(decode_fields<Agent>(encode_fields(Agent{})).kfd);
    EXPECT_THROW(decode_fields<Agent>(bytes.substr(0, bytes.size() - 2)), Error);
}

template <typename Inner>
struct Outer {
    Inner inner;
    int last = 0;

    static void fields(auto& self, auto& visit) { visit(self.inner, self.last); }
};

struct EarlierBank {
    std::uint32_t heap_type = 0;

    static void fields(auto& self, auto& visit) { visit(self.heap_type); }
};

TEST(Fields, LetANestedStructGrow) {
    const auto older = decode_fields<Outer<EarlierBank>>(
        encode_fields(Outer<MemoryBank>{{.heap_type = 1, .size_bytes = 64}, 7}));
    EXPECT_EQ(older.inner.heap_type, 1U);
    EXPECT_EQ(older.last, 7);
    const auto newer = decode_fields<Outer<MemoryBank>>(encode_fields(older));
    EXPECT_EQ(newer.inner.size_bytes, 0U);
    EXPECT_EQ(newer.last, 7);
}

TEST(Fields, OfAGpuWithThreeCachesForEachOf304UnitsAreSmall) {
    EXPECT_LT(encode(amd_gpu(912)).size(), 16U << 10);
}

}  // namespace
}  // namespace warpwave::records
