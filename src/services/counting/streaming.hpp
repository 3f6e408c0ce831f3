#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "services/counting/client.hpp"

namespace warpwave::counters {

// Passes on the samples of a stream as they come.
class Streaming {
  public:
    // It runs on any thread, one call at a time, and must not wait.
    using Sink = std::function<void(std::vector<TimedValues>)>;

    // Starts the thread that reads streams. Tools are told, so hold no lock.
    static void prepare();

    // Throws a Refusal.
    static std::shared_ptr<Streaming> open(std::shared_ptr<const Config> config,
                                           std::uint64_t interval_ns, Sink sink);

    // Passes on the rest. False if the stream broke off, of which the user has been told.
    bool finish();

  private:
    struct Open;

    Streaming() = default;

    static Open& open_streams();
    static bool read_all();
    bool read(std::vector<Sample> (Stream::*take)());

    std::shared_ptr<const Config> config_;
    std::shared_ptr<const Program> program_;
    std::mutex mutex_;
    std::unique_ptr<Stream> stream_;  // null once it has ended
    Sink sink_;
};

}  // namespace warpwave::counters
