#include "backends/cuda/memory_map.hpp"

#include "backends/cuda/functions.hpp"
#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using ::testing::ElementsAre;

std::vector<std::uint64_t> addresses(const MemoryMap& map) {
    std::vector<std::uint64_t> all;
    for (const Region& region : map.regions()) all.push_back(region.address);
    return all;
}

TEST(MemoryMapTest, RegionsGoWhenTheyAreUnmappedOrOverlapped) {
    MemoryMap map;
    for (const std::uint64_t address : {100, 200, 300, 400, 500}) map.add({address, 100});
    map.remove(200, 200);
    EXPECT_THAT(addresses(map), ElementsAre(100, 400, 500));
    map.add({450, 50});
    EXPECT_THAT(addresses(map), ElementsAre(100, 450, 500));
}

TEST(MemoryMapTest, AnAddressThatIsUsedAgainIsAnotherRegion) {
    MemoryMap map;
    map.add({100, 10});
    const Region first = map.regions().at(0);
    map.add({100, 10});
    EXPECT_TRUE(map.still_has(first));
    map.remove(100);
    map.add({100, 10});
    EXPECT_FALSE(map.still_has(first));
}

TEST(MemoryMapTest, AContextTakesOnlyItsOwnRegionsAlong) {
    MemoryMap map;
    auto* const context = reinterpret_cast<CUcontext>(&map);
    map.add({100, 10, context});
    map.add({200, 10});
    map.remove_all_of(context);
    EXPECT_THAT(addresses(map), ElementsAre(200));
}

TEST(MemoryMapTest, TheCallsThatMatterToAReplayAreKnown) {
    for (const char* name : {"cuMemAllocAsync_ptsz", "cuMemUnmap", "cuLibraryGetGlobal"}) {
        EXPECT_EQ(role_of(name), Role::changes_memory) << name;
    }
    for (const char* name : {"cuIpcOpenMemHandle_v2", "cuCtxEnablePeerAccess"}) {
        EXPECT_EQ(role_of(name), Role::shares_memory) << name;
    }
    EXPECT_TRUE(communicates("_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgs"));
    EXPECT_FALSE(communicates("add_one"));
}

}  // namespace
}  // namespace warpwave::cuda
