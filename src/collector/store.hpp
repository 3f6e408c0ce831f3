#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/history.hpp"

namespace warpwave::collector {

// Where the records of one process go: into its trace or, for the flight recorder, the events into
// a history that joins the trace at the end. After a failure to write, it only counts.
class Store {
  public:
    struct Plan {
        std::string path;
        std::string history_stem;
        std::uint64_t history_bytes = 0;  // 0 for no history

        static void fields(auto& self, auto& visit) {
            visit(self.path, self.history_stem, self.history_bytes);
        }
    };

    // How much of the files was whole at a flush.
    struct End {
        std::uint64_t size_bytes = 0;
        History::End history;
    };

    // With an end, it goes on with the files that are there.
    explicit Store(Plan plan, std::optional<End> end = std::nullopt);

    const Plan& plan() const { return plan_; }
    const std::optional<std::string>& failure() const { return failure_; }
    const records::Counts& unwritten() const { return unwritten_; }
    std::uint64_t size_bytes() const;

    void define(const records::Definition& definition);
    void write_events(records::EventKind kind, std::span<const std::byte> events);
    void flush_definitions();
    End flush();

    // Null unless it has a history, which remembers it.
    const std::string* find_text(TextId id) { return history_ ? history_->find_text(id) : nullptr; }

    // Call these after a flush. The excerpt has the events since the capture began.
    void begin_capture();
    Excerpt capture() const;

    // Moves the history into the trace, and gives what that then holds. Definitions may follow.
    Excerpt end_events();
    void close();

    // Once it is closed, and nothing would be recovered from it.
    void remove_history();

  private:
    bool attempt(const auto& write);
    Excerpt definitions_before(std::uint64_t offset) const;

    Plan plan_;
    std::optional<trace::Writer> writer_;
    std::optional<History> history_;
    std::optional<std::string> failure_;
    bool is_writable_ = true;
    bool has_ended_events_ = false;
    records::Counts unwritten_{};
    End end_;
    Mark events_end_;
    Mark capture_;
    std::vector<Piece> definitions_;  // of the blocks before `events_end_`
};

}  // namespace warpwave::collector
