#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "export/perfetto/process.hpp"
#include "export/slices/sorter.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::perfetto {

// The counter tracks of one process.
class Counters {
  public:
    explicit Counters(Process& process);

    void add(const records::MemoryCopy& copy);
    void add(const records::MemoryAllocation& allocation);
    void add(const records::ScratchMemory& scratch);
    void add(const trace::Reading& reading);

    void write();

  private:
    enum class Kind : std::uint32_t { copies, allocations, scratch, counted, sampled };

    struct Track {
        TrackId id{};
        Packets::Unit unit{};
    };

    // A block of memory gets a size, which is 0 when it is freed.
    struct Resize {
        std::uint64_t block = 0;
        std::uint64_t size_bytes = 0;
        Kind kind{};
        AgentId agent{};
    };

    std::uint32_t track_of(Kind kind, AgentId agent, CounterId counter = {});
    void add_interval(std::uint32_t track, std::uint64_t start_ns, std::uint64_t end_ns,
                      double value);
    void add_resize(const auto& record, const Resize& resize);
    void write_intervals();
    void write_resizes();
    void write_value(std::uint32_t track, std::uint64_t time_ns, double value);

    Process& process_;
    std::map<std::tuple<Kind, AgentId, CounterId>, std::uint32_t> indices_;
    std::vector<Track> tracks_;
    slices::Sorter intervals_;  // each adds its value to its track while it lasts
    slices::Sorter resizes_;
    Event event_;
};

}  // namespace warpwave::exports::perfetto
