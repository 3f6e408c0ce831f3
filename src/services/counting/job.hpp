#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/retirement.hpp"
#include "services/counting/client.hpp"
#include "services/counting/turn.hpp"

namespace warpwave::counters {

// All that is counted in one pass of one kernel. It owns its requests, so its results go to those
// who asked, whatever has been started or stopped since; and if it is destroyed without results,
// they are told that.
//
// A back end calls, from any thread and in this order:
//     request_turn()        if is_held(), once the kernel waits for nothing else
//     on_start()            just before it lets the kernel start
//     on_end()              when the kernel has ended, and its counters are stopped or read
//     set_reading(), fail() if there is a program(); before or after on_end()
//     set_findings(), fail()  if it has_probes(); likewise
// It may let go of a job that is not held and has no program, streams or probes.
// None of these runs a tool's code or throws.
class Job {
  public:
    struct Asked {
        Dispatch dispatch;
        Request request;
    };

    // Without `need`, the device keeps kernels apart by itself.
    Job(AgentId agent, std::vector<Asked> asked, std::optional<Turn::Need> need, Passes passes,
        runtime::Hold hold);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();

    // Null if there is nothing to count. Its source may be another back end's. If its setup has
    // several passes, the kernel is replayed that often with this job, which then has a single
    // request_turn(), on_start(), on_end() and reading.
    const std::shared_ptr<const Program>& program() const { return program_; }

    // Whether that program is for Use::device.
    bool is_sampled() const { return use_ == Use::device; }

    // If so, on_start() and on_end() may take milliseconds: call them with no lock held.
    bool has_streams() const { return has_streams_; }

    DispatchId dispatch() const { return dispatch_; }  // none unless something is asked

    bool has_probes() const { return trace_bytes_ > 0 || wants_instruction_counts_; }
    std::size_t trace_bytes() const { return trace_bytes_; }  // 0 if no thread trace is wanted
    bool wants_instruction_counts() const { return wants_instruction_counts_; }

    bool is_held() const { return turn_ && turn_->is_held(); }
    bool runs_alone() const { return turn_ && turn_->is_solitary(); }

    // `release` runs on any thread, perhaps at once or under a back end's locks.
    void request_turn(std::function<void()> release) noexcept;

    void on_start() noexcept;
    void on_end() noexcept;

    void set_reading(Reading reading) noexcept;

    // All that is wanted, at once.
    void set_findings(Findings findings) noexcept;

    // There will be no reading or findings, and no samples unless on_start() is called. Each reason
    // is shown once, after "some kernels are not counted: " or the like. A kernel that is held
    // still needs its turn.
    void fail(const std::string& reason) noexcept;

    bool has_failed() const { return has_failed_; }

    // The runtime has refused the kernel. This takes the place of all other calls.
    void cancel() noexcept;

    // The times come with the submission's record. In a replay, the back end gives those of each
    // pass.
    void set_record(const records::KernelDispatch& kernel) noexcept;
    void set_times(std::uint64_t start_ns, std::uint64_t end_ns) noexcept;

  private:
    struct Order;

    using Times = std::pair<std::uint64_t, std::uint64_t>;
    struct Outcome {
        Reading reading;
        Findings findings;
        std::optional<std::string> failure;
        Times times_ns;
        std::optional<records::KernelDispatch> record;
    };

    void accept(const Request& request, AgentId agent, Passes passes);
    void update(const auto& change) noexcept;
    void deliver(Order& order, const Outcome& outcome) const;

    std::shared_ptr<const Program> program_;
    Use use_ = Use::dispatch;
    DispatchId dispatch_{};
    bool has_streams_ = false;
    std::size_t trace_bytes_ = 0;
    bool wants_instruction_counts_ = false;
    std::optional<Turn> turn_;

    std::mutex mutex_;
    std::vector<Order> orders_;  // until they are delivered
    runtime::Hold hold_;         // the id retires after the results
    std::optional<Reading> reading_;
    std::optional<Findings> findings_;
    std::optional<std::string> failure_;
    std::optional<Times> times_ns_;
    std::optional<records::KernelDispatch> record_;
    std::atomic<bool> awaits_streams_{false};
    std::atomic<bool> has_failed_{false};
};

}  // namespace warpwave::counters
