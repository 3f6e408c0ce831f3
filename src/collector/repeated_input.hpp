#pragma once

#include <sys/types.h>

#include <optional>

#include "base/file.hpp"

namespace warpwave::collector {

// Gives every run of the program the same standard input. A file is rewound. What comes through a
// pipe is kept in a temporary file, as far as a run reads it. A terminal is left as it is.
class RepeatedInput {
  public:
    RepeatedInput();

    // Sets our own standard input, for the program to inherit.
    void begin_run();

    // Passes on what it can without waiting. Signals must be held, or SIGPIPE would end us.
    void feed();

  private:
    bool take_from_source();

    std::optional<off_t> file_start_;
    std::optional<File> source_;  // until it ends
    std::optional<File> kept_;
    std::optional<File> to_program_;
    off_t kept_bytes_ = 0;
    off_t fed_bytes_ = 0;
};

}  // namespace warpwave::collector
