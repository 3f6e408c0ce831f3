#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/file.hpp"

namespace warpwave::symbols {

// A nameless file in memory.
class MemoryFile : public File {
  public:
    explicit MemoryFile(const char* name);

    // Call it once all is written. The view lasts as long as the file.
    std::string_view contents();

  private:
    std::optional<Mapping> mapping_;
};

// Work in a forked process, where a crash or an endless loop harms nothing. It has no standard
// streams, and dies with its parent.
class Child {
  public:
    // Throws an Error if there can be no process.
    Child(const std::function<void(const File& output)>& work, std::uint64_t time_limit_ns);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { stop(); }

    // It does not wait, but stops a child whose time is up.
    bool has_ended();
    void wait();
    void stop();

    // These are for after the end.
    bool was_stopped() const { return was_stopped_; }
    bool has_failed() const { return status_ != 0; }
    std::string_view output() { return output_.contents(); }

  private:
    MemoryFile output_{"output"};
    std::uint64_t deadline_ns_;
    pid_t pid_ = -1;
    int status_ = 0;
    bool was_stopped_ = false;
};

}  // namespace warpwave::symbols
