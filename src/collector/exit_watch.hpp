#pragma once

#include <cstdint>
#include <optional>

#include "base/file.hpp"
#include "records/definitions.hpp"

namespace warpwave::collector {

// Learns how a process ends that is not our child. Linux tells that since 6.15.
class ExitWatch {
  public:
    // The parent's pid shows whether `pid` means the same here as in the process's own namespace.
    ExitWatch(std::uint32_t pid, std::uint32_t parent_pid);

    bool can_tell() const { return process_.has_value(); }

    // Nothing until its parent has waited for it.
    std::optional<records::Ending> ending(std::uint64_t end_ns) const;

  private:
    std::optional<File> process_;
};

}  // namespace warpwave::collector
