#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/exit_watch.hpp"
#include "collector/ledger.hpp"
#include "collector/recording.hpp"
#include "collector/tick_converter.hpp"
#include "collector/triggers.hpp"
#include "stream/consumer.hpp"

namespace warpwave::collector {

// All that is needed to make a trace of one capture, while the process's own goes on.
struct Cut {
    Excerpt excerpt;
    std::vector<records::Definition> last_definitions;
    records::Origin stored_origin;
    ProcessFacts facts;
    bool has_stacks = false;
};

// Moves the records of one stream into one trace file.
class ProcessTrace {
  public:
    ProcessTrace(const std::string& stream_path, TickSource tick_source, TickConverter& ticks,
                 std::vector<TimeLimit> limits = {});

    std::uint32_t pid() const { return stream_.pid(); }
    const ProcessFacts& facts() const { return recording_.facts; }
    bool process_is_alive() const { return stream_.producer_is_alive(); }
    std::uint32_t last_order_obeyed() const { return board().last_order_obeyed; }

    // Nothing while it lives, and for a moment longer if that may tell how it ended.
    std::optional<records::Ending> poll_ending();

    // How it has ended, if it has.
    records::Ending present_ending() const;

    // Throws away what was meant for an earlier collector. Gives the totals that the trace starts
    // at.
    Totals skip_backlog();

    // If the file cannot be written, records are still drained, so that the program runs on, and
    // are counted as lost. `describe` gives the origin that is to be stored.
    using Describe = std::function<records::Origin(const ProcessFacts&)>;
    void start_writing(Store::Plan plan, Describe describe = {});

    // Goes on where a collector was killed. False if the stream's bookmark is not of that trace.
    bool resume_writing(const Store::Plan& plan, const Totals& start, Describe describe);

    void define(records::Definition definition);

    // Returns the number of bytes that it took from the stream.
    std::size_t drain();

    // Writes the events that have not filled a block yet, and frees their room in the stream.
    void flush();

    // It drains the stream.
    Totals totals();
    std::uint64_t stored_bytes() const { return store_->size_bytes(); }
    std::optional<std::string> take_trigger() { return triggers_.take(); }

    // A capture lasts from one call of the first to the next.
    void begin_capture();
    Cut cut(records::Ending ending);

    // A trace that needs symbols gets its ending from the CodeResolver. An ending without a time
    // gets that of the last event. `last_cut` stays valid until the file is moved.
    Recording finish(records::Ending ending, Cut* last_cut = nullptr);

  private:
    struct Block {
        std::vector<std::byte> bytes;
        std::size_t used = 0;
    };

    const records::Board& board() const { return stream_.board<records::Board>(); }
    static bool is_well_formed(const stream::Run& run);
    bool accept_events(const stream::Run& run);
    std::size_t drain_definitions();
    void introduce(records::Origin origin);
    records::ClockPair clock_pair() const;
    void write_block(records::EventKind kind);
    template <typename Event>
    void convert_times(std::span<std::byte> events);
    void release(const std::string& trace_path, const Store::End& end);
    Cut make_cut(Excerpt excerpt, const Totals& start, const Totals& end, records::Ending ending);

    stream::Consumer stream_;
    TickSource tick_source_;
    TickConverter& ticks_;
    Triggers triggers_;
    Describe describe_;
    std::int64_t clock_lead_ns_ = 0;  // of the process's time namespace over ours
    std::optional<ExitWatch> exit_watch_;
    std::optional<std::uint64_t> gone_at_ns_;
    std::optional<Store> store_;
    std::array<Block, records::event_kind_count> blocks_;
    Counts taken_{};
    std::uint64_t last_event_ns_ = 0;
    Totals trace_start_;
    Totals capture_start_;
    Recording recording_;
};

}  // namespace warpwave::collector
