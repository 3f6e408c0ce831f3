#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/perfetto/flows.hpp"
#include "export/perfetto/process.hpp"
#include "export/slices/lanes.hpp"
#include "export/slices/tracks.hpp"

namespace warpwave::exports::perfetto {

// Takes the slices of one process in any order, and writes them properly nested on their tracks.
class SliceWriter {
  public:
    SliceWriter(Process& process, std::size_t process_index);

    // `fields` has the name and those annotations which the other arguments do not give.
    void add(const slices::Track& track, std::uint64_t start_ns, std::uint64_t end_ns,
             CorrelationId correlation, Event& fields);

    void write();

  private:
    void write(slices::Sorter& spans, slices::Nesting nesting);
    bool is_instant(const slices::Span& span) const;
    TrackId id_of(const slices::Edge& edge);
    TrackId add_lane(const slices::Track& track, const std::vector<TrackId>& earlier);
    std::string name_of(const slices::Track& track) const;

    Process& process_;
    Flows flows_;
    slices::Tracks tracks_;
    slices::Sorter on_host_;
    slices::Sorter on_devices_;
    std::optional<slices::TrackNumbers> numbers_;
    std::vector<std::vector<TrackId>> lanes_;  // of each track
    Event event_;
};

}  // namespace warpwave::exports::perfetto
