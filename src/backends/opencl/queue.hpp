#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "backends/opencl/devices.hpp"
#include "backends/opencl/owned.hpp"
#include "backends/opencl/programs.hpp"
#include "runtime/submission.hpp"

namespace warpwave::counters {
class Job;
}

namespace warpwave::opencl {

// The record that a kernel or copy will have, less its times and ids.
struct Node {
    runtime::Description what;
    std::shared_ptr<LoadedCode> code;
    std::string_view name;  // of a kernel that is not native
};
using Batch = std::shared_ptr<const std::vector<Node>>;
using Contents = std::variant<Node, Batch>;

// For a command that is followed though it leads to no record.
Batch no_records();

class Gate;
class SampledCommand;

// A start and an end, on the host's clock.
using Times = std::pair<std::uint64_t, std::uint64_t>;

// An enqueued command that we hold an event of.
struct Command {
    runtime::Submission submission;
    cl_event event;
    std::uint64_t enqueued_ns;  // when the enqueue call had returned
    Contents contents;
    std::shared_ptr<Gate> gate;          // if it is held for its turn
    std::shared_ptr<counters::Job> job;  // a transfer's, which has its turn
    std::optional<Times> first_pass_ns;  // of a replayed kernel, whose event is the last pass's
    std::shared_ptr<SampledCommand> sampled;
};

// Follows the commands of one queue until they finish.
//
// It asks for their status when the program has waited for something, and now and then during
// enqueues. Event callbacks would be the obvious way, but PoCL never calls them for a failed
// command, and NVIDIA's cost more than the launch that they report.
class Queue {
  public:
    enum class Effort : std::uint8_t {
        opportunistic,  // never waits for another thread, so it is safe in enqueues and callbacks
        after_wait,     // returns only when what the program waited for is recorded
        after_query,    // likewise, but leaves its samples for later
        exhaustive,     // opportunistic, but looks at every command of an out-of-order queue
        complete,       // waits for other threads, and looks at every command
    };

    explicit Queue(cl_command_queue handle);

    cl_device_id device() const { return device_handle_; }
    cl_context context() const { return context_; }
    QueueId id() const { return id_; }
    AgentId agent() const { return device_.agent; }
    DeviceClock& clock() const { return device_.clock; }
    CpuSource* cpu_source() const { return device_.cpu_source; }
    bool is_simulated() const { return device_.is_simulated; }
    SampledPool* sampled_pool() const { return device_.sampled_pool; }
    bool is_in_order() const { return in_order_; }
    bool is_released() const { return handle_ == nullptr; }
    bool is_idle() const { return command_count_ == 0; }
    std::size_t command_count() const { return command_count_; }

    void add(Command&& command);
    // Records and releases finished commands. It never waits for the device.
    void collect(Effort effort);
    bool any_command(const std::function<bool(const Command&)>& test);

    // A runtime that runs kernels inside the program's calls may not wait for one that we hold.
    bool can_hold_kernels() const;
    // Keeps a gate's marker and its kernel together.
    std::recursive_mutex& launch_mutex() { return launch_mutex_; }

    // For an out-of-order queue. Call both with launch_mutex() held, and add() the barrier, which
    // is forgotten when it is collected. The second gives null unless the latest is unfinished.
    void note_barrier(cl_event barrier) { barrier_ = barrier; }
    OwnedEvent pending_barrier() const;

    // An event for all that has been enqueued, or null.
    OwnedEvent mark() const;
    void flush() const;
    void forget_handle() { handle_ = nullptr; }

  private:
    void take_in_new_commands();
    void release(cl_event event);
    records::DeviceWork read_times(const Command& command, cl_int status);
    void record(Command& command, cl_int status);

    std::atomic<cl_command_queue> handle_;
    cl_device_id device_handle_;
    cl_context context_;
    Device& device_;
    QueueId id_;
    bool in_order_;
    std::atomic<std::size_t> command_count_{0};
    std::atomic<std::size_t> count_at_next_poll_{0};

    std::recursive_mutex launch_mutex_;  // such runtimes also run callbacks inside a launch
    std::atomic<cl_event> barrier_{nullptr};

    // Held while asking the runtime about events, and taken before new_commands_mutex_.
    std::mutex collect_mutex_;
    std::deque<Command> commands_;
    std::uint64_t last_device_end_ns_ = 0;
    std::uint64_t last_end_ns_ = 0;
    std::uint64_t noticed_ns_ = 0;

    std::mutex new_commands_mutex_;
    std::vector<Command> new_commands_;
};

std::shared_ptr<Queue> add_queue(cl_command_queue handle);
std::shared_ptr<Queue> find_queue(cl_command_queue handle);
// Adds the queue if it was created behind our back.
std::shared_ptr<Queue> queue_of(cl_command_queue handle);
void retain_queue(cl_command_queue handle);
void release_queue(cl_command_queue handle);

// The commands in flight are the parent's to record.
void forget_queues_in_child();

std::vector<std::shared_ptr<Queue>> all_queues();

// The queues with commands in flight, including those that the program has released.
std::vector<std::shared_ptr<Queue>> busy_queues();

// False if it is not safe to look.
bool any_command_in_flight(const std::function<bool(const Command&)>& test);

// Collects from every queue: through events, a wait on one can finish commands of any other.
void collect_everywhere(Queue::Effort effort);

// Whether commands may stand still while this thread waits: it is in an event callback, or is one
// of a CPU device's workers.
bool runtime_needs_this_thread();

}  // namespace warpwave::opencl
