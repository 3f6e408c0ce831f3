#include "export/otf2/definitions.hpp"

#include <algorithm>
#include <bit>

#include "base/utf8.hpp"
#include "export/text.hpp"

namespace warpwave::exports::otf2 {
namespace {

// A string and the heads of its record and chunk must fit in one chunk.
constexpr std::size_t head_bytes = 1024;
constexpr std::size_t longest_string = OTF2_CHUNK_SIZE_MAX - head_bytes;

constexpr OTF2_StringRef empty_string = 0;

// By Attribute.
constexpr const char* attribute_texts[][2] = {
    {"category", "What kind of record this is"},
    {"timing", "Why the times are not the device's own"},
};

}  // namespace

Definitions::Definitions() {
    string("");
    for (const auto& [name, description] : attribute_texts) {
        string(name);
        string(description);
    }
}

OTF2_StringRef Definitions::string(std::string_view text) {
    const auto [entry, is_new] = string_references_.try_emplace(
        shortened(valid_utf8(text), longest_string), strings_.size());
    if (is_new) strings_.push_back(&entry->first);
    return entry->second;
}

OTF2_RegionRef Definitions::region(std::string_view name, OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm) {
    const auto [entry, is_new] = region_references_.try_emplace(string(name), regions_.size());
    if (is_new) regions_.push_back({entry->first, role, paradigm});
    return entry->second;
}

void Definitions::cover(std::uint64_t time_ns) {
    start_ns_ = std::min(start_ns_, time_ns);
    end_ns_ = std::max(end_ns_, time_ns);
}

std::uint64_t Definitions::chunk_bytes() const {
    std::uint64_t size = OTF2_CHUNK_SIZE_MIN;
    for (const std::string* text : strings_) size = std::max(size, text->size() + head_bytes);
    return std::bit_ceil(size);
}

void Definitions::write(OTF2_GlobalDefWriter* writer) const {
    OTF2_GlobalDefWriter_WriteClockProperties(
        writer, 1'000'000'000, start_ns_, end_ns_ - start_ns_,
        wall_clock_offset_ns != 0 ? start_ns_ + wall_clock_offset_ns : OTF2_UNDEFINED_TIMESTAMP);
    for (OTF2_StringRef id = 0; id < strings_.size(); ++id) {
        OTF2_GlobalDefWriter_WriteString(writer, id, strings_[id]->c_str());
    }
    for (const Attribute id : {category_attribute, timing_attribute}) {
        const auto& [name, description] = attribute_texts[id];
        OTF2_GlobalDefWriter_WriteAttribute(writer, id, string_references_.at(name),
                                            string_references_.at(description), OTF2_TYPE_STRING);
    }
    for (OTF2_SystemTreeNodeRef id = 0; id < nodes.size(); ++id) {
        const Node& node = nodes[id];
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, id, node.name, node.class_name,
                                                 node.parent);
    }
    for (OTF2_LocationGroupRef id = 0; id < groups.size(); ++id) {
        const Group& group = groups[id];
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, id, group.name, group.type, group.node,
                                                group.creator);
    }
    for (OTF2_LocationRef id = 0; id < locations.size(); ++id) {
        const Location& location = locations[id];
        OTF2_GlobalDefWriter_WriteLocation(writer, id, location.name, location.type,
                                           location.event_count, location.group);
    }
    for (OTF2_RegionRef id = 0; id < regions_.size(); ++id) {
        const Region& region = regions_[id];
        OTF2_GlobalDefWriter_WriteRegion(writer, id, region.name, region.name, empty_string,
                                         region.role, region.paradigm, OTF2_REGION_FLAG_NONE,
                                         empty_string, 0, 0);
    }
}

}  // namespace warpwave::exports::otf2
