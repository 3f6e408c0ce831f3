#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/observer.hpp"
#include "services/catalogue/config.hpp"
#include "services/counting/probe.hpp"

// Those who want something counted for each kernel: tools' contexts, and the command.
namespace warpwave::counters {

// From now on every kernel's Submission has a Watch. It may be repeated.
void follow_every_kernel();

// Stopping a client waits until every copy of its leases is gone.
using Lease = std::shared_ptr<const void>;

// Collects finished work until these are gone. False if none has gone for the stall limit.
bool wait_for_results(const std::vector<std::weak_ptr<const void>>& leases);

// Whether this thread is in there, so that a runtime which works only on demand must be set going.
bool is_waiting_for_results();

// Marks a thread that is in the middle of submitting a kernel, which it therefore cannot wait for.
class Submitting {
  public:
    Submitting();
    Submitting(const Submitting&) = delete;
    Submitting& operator=(const Submitting&) = delete;
    ~Submitting();

    static bool is_nested();
};

// One run of a kernel, as a client sees it.
struct Dispatch {
    runtime::Origin origin;
    runtime::Description what;  // the times are 0 until it has run
    std::uint64_t external_id = 0;
    std::uint64_t pass = 0;  // of a replay
    std::uint64_t note = 0;  // what the client left here in plan_replay()
    Lease lease;

    const records::KernelDispatch& kernel() const {
        return std::get<records::KernelDispatch>(what.event);
    }
};

struct TimedValues {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::vector<Value> values;
    bool follows_loss = false;
};

// Gets the results of one request, and nobody else's. It is called on any thread, perhaps under a
// back end's locks, so it must neither wait nor run a tool's code: it keeps the Dispatch, with its
// lease, for as long as a result is on its way.
class Receiver {
  public:
    virtual ~Receiver() = default;

    // NOLINTBEGIN(performance-unnecessary-value-param): overriders move from them
    virtual void on_samples(const Dispatch& /*dispatch*/, std::vector<TimedValues> /*samples*/) {}

    // One of these three is the last call, unless the runtime refuses the kernel. The user has been
    // told the reason for a failure. A stream ends with no values.
    virtual void on_result(const Dispatch& /*dispatch*/, std::vector<Value> /*values*/) {}
    virtual void on_findings(const Dispatch& /*dispatch*/, Findings /*findings*/) {}
    // NOLINTEND(performance-unnecessary-value-param)
    virtual void on_failure(const Dispatch& dispatch) = 0;
};

struct Request {
    std::shared_ptr<const Config> config;
    std::uint64_t interval_ns = 0;  // if not 0, the counters are streamed
    std::unique_ptr<Receiver> receiver;
    std::optional<Probe> probe = std::nullopt;  // in place of a config; it has been prepared
    std::size_t trace_bytes = 0;                // the most that a thread trace may have
    Use use = Use::dispatch;                    // or Use::device, if the source samples kernels
};

// Leads the replay of one kernel, on the submitting thread. It is destroyed as the replay ends or
// is declined.
class ReplayPlan {
  public:
    virtual ~ReplayPlan() = default;

    // False for an ordinary run.
    virtual bool wants_replay() = 0;

    // Whether it has one pass only, of which the hardware's own passes may wait for later kernels.
    virtual bool allows_batch() { return false; }

    virtual void begin_pass(std::uint64_t pass) = 0;

    // Whether the clients of this context sit out the pass that has begun.
    virtual bool mutes(const runtime::Observer* context) = 0;

    // Comes when the pass's results are delivered. False if no other should follow.
    virtual bool end_pass(std::uint64_t pass) = 0;
};

// Never destroyed. From its creation on, back ends follow every kernel.
class Client {
  public:
    // Two clients of one kind cannot be active on one agent. While one that counts or streams is,
    // all the agent's kernels run one at a time; the others have only their own run alone.
    enum class Kind : std::uint8_t {
        counting,
        streaming,
        replay,
        thread_trace,
        command,
        command_probes,
    };

    // The context, if any, gives the external ids.
    Client(Kind kind, runtime::Observer* context);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    virtual ~Client() = default;

    // These two run on the submitting thread, and may call anything. The first is asked once for
    // each kernel, the second for each pass.
    virtual std::unique_ptr<ReplayPlan> plan_replay(Dispatch& /*dispatch*/) { return nullptr; }
    virtual std::vector<Request> choose(const Dispatch& dispatch) = 0;

    // A kernel of a graph or command buffer has run, which was submitted while this was active.
    // Called as a Receiver is.
    virtual void on_uncounted(const records::KernelDispatch& /*kernel*/) {}

    virtual bool serializes_all(AgentId /*agent*/) const {
        return kind_ == Kind::counting || kind_ == Kind::streaming;
    }

    Kind kind() const { return kind_; }
    runtime::Observer* context() const { return context_; }

    // None means all. False while it is active.
    bool set_agents(std::set<AgentId> agents);

    // False if it conflicts with another. Starting twice changes nothing.
    bool start();

    // No further kernel is offered to it. Those before still deliver their results.
    void stop();

    // Waits as wait_for_results() does, holding no lock, for all that was submitted before the last
    // stop. It does not wait on a thread that those kernels may need.
    void drain();

    struct Admitted {
        Client* client;
        Lease lease;
    };
    // The clients that are active on the agent now, or on any if that is none.
    static std::vector<Admitted> admit(AgentId agent);

    static bool any_exists() { return exists.load(std::memory_order_acquire); }

    static bool any_exists(Kind kind);

    // A client of the kind `replay` calls the first by itself.
    static void expect_replays();
    static bool may_replay();

  private:
    bool covers(AgentId agent) const { return agents_.empty() || agents_.contains(agent); }
    bool conflicts_with(const Client& other) const;
    static void forget_work_in_child();

    static std::atomic<bool> exists;

    const Kind kind_;
    runtime::Observer* const context_;

    // Guarded by the mutex of all clients.
    std::set<AgentId> agents_;
    Lease period_;  // from a start to a stop
    std::vector<std::weak_ptr<const void>> past_periods_;
};

}  // namespace warpwave::counters
