#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/file.hpp"

namespace warpwave::cli {

// Removes a file or folder if this process is killed before the sweeper is destroyed. It is a child
// that waits for our end, so that a long query needs no signal handler.
class Sweeper {
  public:
    explicit Sweeper(const std::string& path);
    Sweeper(const Sweeper&) = delete;
    Sweeper& operator=(const Sweeper&) = delete;
    ~Sweeper();

  private:
    pid_t child_ = -1;
    std::optional<File> lifeline_;
};

// A private folder in $TMPDIR that goes with all that it holds.
class ScratchFolder {
  public:
    ScratchFolder();
    ~ScratchFolder();

    const std::string& path() const { return path_; }

  private:
    std::string path_;
    Sweeper sweeper_;
};

}  // namespace warpwave::cli
