#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpwave::exports::otf2 {

enum Attribute : OTF2_AttributeRef { category_attribute, timing_attribute };

// What the events of an archive refer to. The reference to each is its place in its list.
class Definitions {
  public:
    struct Node {
        OTF2_StringRef name;
        OTF2_StringRef class_name;
        OTF2_SystemTreeNodeRef parent;
    };

    struct Group {
        OTF2_StringRef name;
        OTF2_LocationGroupType type;
        OTF2_SystemTreeNodeRef node;
        OTF2_LocationGroupRef creator;
    };

    struct Location {
        OTF2_StringRef name;
        OTF2_LocationType type;
        OTF2_LocationGroupRef group;
        std::uint64_t event_count = 0;
    };

    Definitions();

    // These give the same for the same text.
    OTF2_StringRef string(std::string_view text);
    OTF2_RegionRef region(std::string_view name, OTF2_RegionRole role, OTF2_Paradigm paradigm);

    // Makes the archive's span of time include this one.
    void cover(std::uint64_t time_ns);

    // That holds the longest string.
    std::uint64_t chunk_bytes() const;

    void write(OTF2_GlobalDefWriter* writer) const;

    std::vector<Node> nodes;
    std::vector<Group> groups;
    std::vector<Location> locations;
    std::uint64_t wall_clock_offset_ns = 0;  // from the events' clock, or 0 if it is not known

  private:
    struct Region {
        OTF2_StringRef name;
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
    };

    std::unordered_map<std::string, OTF2_StringRef> string_references_;
    std::vector<const std::string*> strings_;
    std::unordered_map<OTF2_StringRef, OTF2_RegionRef> region_references_;
    std::vector<Region> regions_;
    std::uint64_t start_ns_ = UINT64_MAX;
    std::uint64_t end_ns_ = 0;
};

}  // namespace warpwave::exports::otf2
