#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/naming.hpp"
#include "analysis/source.hpp"
#include "export/json/writer.hpp"

namespace warpwave::exports::html {

// The slices of a report's timeline. When there are too many, neighbours are merged.
class Tracks {
  public:
    // Times are written as offsets from the start.
    Tracks(std::uint64_t start_ns, std::uint64_t end_ns) : start_ns_(start_ns), end_ns_(end_ns) {}

    void add(const analysis::Source& source, const analysis::Naming& naming);

    // Halves what write() gives, if it can.
    void shrink();

    // The members of an object.
    void write(json::Writer& out) const;

  private:
    class Reader;

    enum class Kind : std::uint8_t { ranges, calls, device };

    struct Slice {
        std::uint64_t start_ns = 0;
        std::uint64_t end_ns = 0;
        std::uint32_t name = 0;  // of its longest event
        std::uint32_t count = 1;
        std::uint64_t busy_ns = 0;
        std::uint64_t longest_ns = 0;
        std::uint64_t launch_ns = 0;  // when a single kernel or copy was submitted, if known
        std::uint32_t launch_track = 0;
    };
    using Lane = std::vector<Slice>;

    struct Track {
        std::uint32_t process = 0;
        Kind kind{};
        std::string label;
        std::vector<Lane> lanes;
    };

    struct Name {
        std::string text;
        std::string label;  // for a slice
        char kind = 0;      // r, a, k or c: a range, API call, kernel or copy
    };

    std::uint32_t name_of(char kind, std::string_view text);
    void add(std::uint32_t track, Slice slice);
    bool append(Lane& lane, const Slice& slice) const;
    void coarsen();
    void write(json::Writer& out, const Lane& lane) const;

    std::uint64_t start_ns_;
    std::uint64_t end_ns_;
    std::size_t most_slices_ = 300'000;
    std::size_t most_names_ = 20'000;
    std::size_t most_name_bytes_ = 600;
    std::uint64_t resolution_ns_ = 0;  // the longest that a merged slice may be
    std::size_t slice_count_ = 0;
    std::uint64_t event_count_ = 0;
    std::uint64_t left_out_count_ = 0;
    std::vector<std::string> processes_;
    std::vector<Track> tracks_;
    std::vector<Name> names_;
    std::unordered_map<std::string, std::uint32_t> name_ids_;
};

}  // namespace warpwave::exports::html
