#pragma once

#include <cupti.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/observer.hpp"

namespace warpwave::cuda {

struct Activity {
    std::uint32_t cupti_correlation = 0;  // names the call that submitted the work
    runtime::Description what;
    // Of a kernel. The name lasts as long as CUPTI's record.
    const char* kernel_name = "";
    std::uint32_t cupti_stream = 0;
};

// Turns CUPTI's records into ours. Safe to use from any thread.
class ActivityDecoder {
  public:
    void add_device(std::uint32_t device, AgentId agent);
    void add_default_stream(std::uint32_t stream);

    // Neither our own work nor that of CUPTI's range profiler is the program's.
    void add_own_stream(std::uint32_t stream);
    void expect_profiler_kernels() { has_profiler_ = true; }

    AgentId agent_of(std::uint32_t device);

    // Tools are told a launch's queue before its channel is chosen, so to them a stream is a queue.
    QueueId queue_of_stream(std::uint32_t stream);

    StreamId stream_id(std::uint32_t stream);

    // Gives nothing for a record that is not one of the program's kernels, copies or memsets.
    std::optional<Activity> decode(const CUpti_Activity& record);

  private:
    template <typename Record>
    records::DeviceWork decode_work(const Record& record);
    template <typename Record>
    Activity decode_copy(const Record& record, std::uint32_t source, std::uint32_t destination);
    Activity decode_kernel(const CUpti_ActivityKernel9& record);
    Activity decode_memset(const CUpti_ActivityMemset4& record);

    bool is_own_stream(std::uint32_t stream);

    std::atomic<bool> has_profiler_{false};
    std::mutex mutex_;
    std::map<std::uint32_t, AgentId> agents_;
    std::set<std::uint32_t> default_streams_;
    std::set<std::uint32_t> own_streams_;
    std::map<std::uint32_t, QueueId> stream_queues_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, QueueId> queues_;  // by context and channel
};

// Whether it is a kernel or copy with both its times, and those are past.
bool has_ended(const CUpti_Activity& record, std::uint64_t now_ns);

}  // namespace warpwave::cuda
