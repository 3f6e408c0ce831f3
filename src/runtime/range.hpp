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
    // The arguments must stay readable until the range is closed. Until then it counts as lost.
    // With a text, subscribers get a marker in place of a call.
    static std::shared_ptr<Range> open(const Audience& audience, records::Api api,
                                       std::uint16_t operation, Arguments arguments = {},
                                       TextId text = {});

    // Call one of them, once. An abandoned range stays lost, and nobody hears of its end.
    void close();
    void abandon();

    // The ranges that a forked child inherits belong to its parent's trace. Only observers, whose
    // state it inherits too, are told if it closes them.
    static void disown_all_in_child();

    // Null if this thread has no open range.
    static Range* innermost();

    // Nothing if another thread has just closed the range.
    std::optional<SharedId> share(Holder holder);

  private:
    Range(const Audience& audience, records::Api api, std::uint16_t operation, TextId text);

    TextId text_;
    std::uint32_t forks_at_start_;
    std::mutex mutex_;  // of the hold
    std::atomic<bool> is_open_{true};
};

// Reports something that takes no time.
void report_instant(const Audience& audience, records::Api api, std::uint16_t operation,
                    Arguments arguments, TextId text = {});

}  // namespace warpwave::runtime
