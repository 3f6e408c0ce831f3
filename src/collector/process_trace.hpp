#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/exit_watch.hpp"
#include "collector/placeholders.hpp"
#include "collector/tick_converter.hpp"
#include "records/counting.hpp"
#include "stream/consumer.hpp"
#include "trace/catalog.hpp"
#include "trace/writer.hpp"

namespace warpwave::collector {

// What came of one profiled process.
struct Recording {
    std::uint32_t pid = 0;
    std::string path;
    trace::Catalog catalog;  // without texts, instructions, or the names of kernels and operations
    std::uint64_t events_written = 0;
    std::uint64_t event_bytes = 0;  // before compression
    std::array<std::uint64_t, records::tally_count> tallies{};
    bool has_counter_values = false;
    bool has_probed_dispatches = false;
    bool uses_markers_or_openmp = false;
    bool write_failed = false;
    ProcessFacts facts{pid};
};

// Moves the records of one stream into one trace file.
class ProcessTrace {
  public:
    ProcessTrace(const std::string& stream_path, TickSource tick_source, TickConverter& ticks);

    std::uint32_t pid() const { return stream_.pid(); }
    bool process_is_alive() const { return stream_.producer_is_alive(); }

    // Nothing while it lives, and for a moment longer if that may tell how it ended.
    std::optional<records::Ending> poll_ending();

    // How it has ended, if it has.
    records::Ending present_ending() const;

    // If the file cannot be written, records are still drained, so that the program runs on, and
    // are counted as lost. `describe` gives the origin that is to be stored.
    using Describe = std::function<records::Origin(const ProcessFacts&)>;
    void start_writing(const std::string& path, Describe describe = {});

    // Returns the number of bytes that it took from the stream.
    std::size_t drain();

    // Writes the events that have not filled a block yet.
    void flush();

    // A trace that has code objects gets its ending from the CodeResolver.
    Recording finish(records::Ending ending);

  private:
    struct Block {
        std::vector<std::byte> bytes;
        std::size_t used = 0;
    };

    bool accept_events(const stream::Run& run);
    std::size_t drain_definitions();
    void define(records::Definition definition);
    void introduce(records::Origin origin);
    void define_clock_pair();
    void write_block(records::EventKind kind);
    template <typename Event>
    void convert_times(std::span<std::byte> events);
    void define_losses();
    void warn(std::string text);
    bool try_to_write(const auto& write);

    stream::Consumer stream_;
    TickSource tick_source_;
    TickConverter& ticks_;
    Describe describe_;
    std::int64_t clock_lead_ns_ = 0;  // of the process's time namespace over ours
    std::optional<ExitWatch> exit_watch_;
    std::optional<std::uint64_t> gone_at_ns_;
    std::optional<trace::Writer> writer_;
    std::array<Block, records::event_kind_count> blocks_;
    std::array<std::uint64_t, records::event_kind_count> unwritten_{};
    Recording recording_;
};

}  // namespace warpwave::collector
