#pragma once

#include <optional>
#include <string>

#include "analysis/timeline.hpp"

namespace warpwave::cli {

// The part of a timeline that is wanted, as the user wrote it.
struct WindowFlags {
    std::optional<std::string> start;
    std::optional<std::string> end;
    std::optional<std::string> start_marker;
    std::optional<std::string> end_marker;
    std::optional<std::string> marker;
    bool keeps_overlapping = false;

    bool is_given() const { return start || end || start_marker || end_marker || marker; }
};

// Throws an Error if a time is malformed, or if the flags exclude each other.
void check_window(const WindowFlags& flags);

// Sets the window of each source, and adds a remark that says what it is. Throws an Error if a
// marker is missing or ambiguous, or if the window is not on the timeline.
void apply_window(const WindowFlags& flags, analysis::Timeline& timeline);

}  // namespace warpwave::cli
