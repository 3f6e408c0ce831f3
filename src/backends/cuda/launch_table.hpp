#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "backends/cuda/activity_decoder.hpp"
#include "runtime/submission.hpp"

namespace warpwave::cuda {

// Keeps each submission until its records have come. CUPTI hands nothing back with a record but
// the number of the call behind it, and does not say how many records a call will have.
//
// It does reserve a call's records in its buffers before the call returns. So a submission is over
// once every buffer that CUPTI had at that moment has come back. Buffers are numbered in the order
// in which it took them.
class LaunchTable {
  public:
    enum class Expect : std::uint8_t {
        one_kernel,
        any_copies,  // none for an empty copy, several for a batch
        anything,    // a graph, or a launch that may have been captured into one
    };

    // The most submissions kept. Past it, the oldest one's records lose their correlation id.
    static constexpr std::size_t capacity = 100'000;

    // These three only leave a message, so launching threads wait neither for each other nor for
    // the thread that reads records.
    // A call that the runtime carries out with several driver calls keeps its first submission.
    void open(std::uint32_t call, runtime::Submission submission, Expect expect);
    void call_failed(std::uint32_t call);
    void call_returned(std::uint32_t call, std::uint64_t newest_buffer);

    // They follow one another in a buffer, after a record of `call_before` if that is not 0.
    void deliver(std::span<const Activity> activities, std::uint64_t noticed_ns,
                 std::uint32_t call_before = 0);
    void report_dropped(std::uint64_t count);

    // Closes what can have no more records. A kernel that got none is counted as lost.
    void retire(std::uint64_t oldest_buffer_out);

  private:
    static constexpr std::uint64_t not_returned = ~std::uint64_t{0};

    struct Launch {
        runtime::Submission submission{runtime::Submission::Work::nothing};
        Expect expect{};
        std::uint64_t newest_buffer = not_returned;
    };

    struct Message {
        enum class Says : std::uint8_t { opened, failed, returned };

        Says says;
        std::uint32_t call;
        Launch launch;
    };

    // Shared by few threads, if any. Each thread keeps to one, so its messages stay in order.
    struct alignas(64) Inbox {
        std::mutex mutex;
        std::vector<Message> messages;
    };

    Inbox& own_inbox();
    void post(Message message);
    void read_messages();
    void apply(Message& message);
    void deliver(const Activity& activity, std::uint64_t noticed_ns);

    std::array<Inbox, 16> inboxes_;
    std::mutex mutex_;  // taken before an inbox's
    std::vector<Message> being_read_;
    std::map<std::uint32_t, Launch> launches_;
    std::uint64_t unmatched_drops_ = 0;  // counted already, so not to be counted again
};

}  // namespace warpwave::cuda
