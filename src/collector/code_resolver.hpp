#pragma once

#include <optional>
#include <vector>

#include "collector/recording.hpp"
#include "symbols/child.hpp"

namespace warpwave::collector {

// Completes the traces that have code objects or stacks: it adds their instructions, sources and
// lines, and then the ending. The slow part runs in another process, so that the streams are
// drained meanwhile.
class CodeResolver {
  public:
    explicit CodeResolver(std::vector<Recording>& recordings) : recordings_(recordings) {}

    // Goes on with the recordings that have come since the last call. It does not wait.
    void poll();

    // Waits for all. After SIGINT or SIGTERM, the rest is left to whoever reads the traces.
    void finish();

  private:
    void start(Recording& recording);
    void complete(Recording& recording);

    std::vector<Recording>& recordings_;
    std::size_t next_ = 0;  // those before it are complete
    std::optional<symbols::Child> child_;
    bool is_interrupted_ = false;
};

}  // namespace warpwave::collector
