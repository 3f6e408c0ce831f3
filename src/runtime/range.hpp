#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/call.hpp"

namespace warpwave::runtime {

// Like a call, but ranges may overlap, and any thread may close one. While it is open, it is the
// ancestor of what its opener's thread does.
class Range : public Interval {
  public:
    // The arguments must stay readable until the range is closed.
    static std::shared_ptr<Range> open(const Audience& audience, records::Api api,
                                       std::uint16_t operation, Arguments arguments = {});

    // Call it once.
    void close();

    // Null if this thread has no open range.
    static Range* innermost();

    // Nothing if another thread has just closed the range.
    std::optional<SharedId> share(Holder holder);

  private:
    using Interval::Interval;

    std::mutex mutex_;  // of the hold
    std::atomic<bool> is_open_{true};
};

}  // namespace warpwave::runtime
