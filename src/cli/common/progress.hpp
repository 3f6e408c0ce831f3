#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/timeline.hpp"

namespace warpwave::cli {

// Thrown out of a reading of the timeline once we are told to end.
struct Interrupted {};

// While it lasts, SIGINT, SIGTERM and SIGHUP only make a Progress throw, so that unfinished files
// are removed. Its destructor then ends the process by that signal, as does a second one at once.
class PutOffSignals {
  public:
    PutOffSignals();
    PutOffSignals(const PutOffSignals&) = delete;
    PutOffSignals& operator=(const PutOffSignals&) = delete;
    ~PutOffSignals();
};

// Follows the readings of a timeline. If that is large and standard error is a terminal, it shows
// how far they are, on a line that it erases at its end.
class Progress {
  public:
    Progress(analysis::Timeline& timeline, std::string activity);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

  private:
    void advance(std::uint64_t count);
    void show(std::string line);

    analysis::Timeline& timeline_;
    std::string activity_;
    std::uint64_t total_ = 0;
    std::uint64_t done_ = 0;
    bool is_visible_ = false;
    std::string shown_;
};

}  // namespace warpwave::cli
