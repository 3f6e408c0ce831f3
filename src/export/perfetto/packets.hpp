#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "analysis/names.hpp"
#include "export/output_file.hpp"
#include "export/perfetto/event.hpp"
#include "records/definitions.hpp"

namespace warpwave::exports::perfetto {

constexpr InternedText category(analysis::Domain domain) {
    return InternedText{number(domain) + 1U};
}
constexpr InternedText pc_sample_category{analysis::domain_count + 1};

struct ProcessTrack {
    TrackId id{};
    std::uint32_t pid = 0;  // as the file has it
};

// A .pftrace file: one sequence of packets, with times of Perfetto's default clock, BOOTTIME.
// Perfetto sorts events by time as it loads them, and keeps the file's order among equal times.
class Packets {
  public:
    explicit Packets(const std::string& path);

    const std::string& path() const { return file_.path(); }

    // Each call defines a new one.
    InternedText intern_name(std::string_view name);
    InternedText intern_value(std::string_view text);
    Key intern_key(std::string_view name);

    // Perfetto knows a process by its pid alone, so one whose pid is taken gets a made-up one.
    ProcessTrack add_process(const records::Process& process, std::string_view name,
                             std::string_view label);
    TrackId add_main_thread(const ProcessTrack& process, std::string_view name);

    // Perfetto shows tracks with the same parent and name as one.
    TrackId add_track(TrackId parent, std::string_view name);

    enum class Unit : std::uint8_t { none, kib };
    TrackId add_counter(TrackId parent, std::string_view name, Unit unit);

    void write(std::uint64_t time_ns, const Event& event);

    void close() { file_.close(); }

  private:
    void write_packet(std::uint32_t field, const std::string& message);
    void intern(std::uint32_t field, std::uint64_t id, std::string_view text);
    TrackId describe_track(std::string fields);

    OutputFile file_;
    std::uint64_t name_count_ = 0;
    std::uint64_t value_count_ = 0;
    std::uint32_t key_count_ = 0;
    std::uint64_t track_count_ = 0;
    std::set<std::uint32_t> pids_{0};
    std::uint32_t next_made_up_pid_ = 10'000'000;  // above any that Linux gives
};

}  // namespace warpwave::exports::perfetto
