#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "export/otf2/definitions.hpp"
#include "export/output_file.hpp"

namespace warpwave::exports::otf2 {

// An Enter, or without a category a Leave.
struct Event {
    OTF2_RegionRef region = 0;
    OTF2_StringRef category = OTF2_UNDEFINED_STRING;
    OTF2_StringRef timing = OTF2_UNDEFINED_STRING;
};

// STEM.otf2, STEM.def and the folder STEM, which replace an earlier archive only once they are
// whole. Any failure throws an Error. There can be only one archive at a time.
class Archive {
  public:
    explicit Archive(std::string stem);
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;
    ~Archive();

    const std::string& anchor_path() const { return anchor_path_; }
    Definitions& definitions() { return definitions_; }

    // Events come location by location, in the order of their references, because libotf2 holds
    // megabytes and an open file for each location that is being written.
    void write(OTF2_LocationRef location, std::uint64_t time_ns, const Event& event);

    void describe(const std::string& text);

    void close();

  private:
    void move_on_to(OTF2_LocationRef location);
    void write_definitions();
    void publish();

    std::string stem_;
    std::string anchor_path_;
    Draft draft_;
    Definitions definitions_;
    std::vector<char> chunk_;  // the only one, which writers have in turn
    std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes_;
    OTF2_Archive* archive_ = nullptr;
    OTF2_EvtWriter* writer_ = nullptr;  // of the last location that was begun
    OTF2_LocationRef begun_count_ = 0;
};

}  // namespace warpwave::exports::otf2
