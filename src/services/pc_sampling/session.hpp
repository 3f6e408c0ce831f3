#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>

#include "runtime/submission.hpp"
#include "services/pc_sampling/source.hpp"

namespace warpwave::sampling {

using records::PcSample;

// The ids of a submission as a tool knows them.
struct Correlation {
    CorrelationId internal{};
    std::uint64_t external = 0;
};

// Never destroyed. It is called on any thread, perhaps under a back end's locks, so it runs no
// tool's code.
class Receiver {
  public:
    virtual ~Receiver() = default;

    virtual void on_samples(std::span<const PcSample> samples, Correlation correlation) = 0;
    virtual void on_loss(std::uint64_t sample_count) = 0;
};

// Says that one submission is sampled. A back end keeps it until it has delivered the last sample,
// and the correlation id does not retire before that.
class Ticket {
  public:
    Ticket(Session& session, const runtime::Submission& submission);

    // Fills in the agent, the correlation id and, unless the submission is a graph or command
    // buffer, the dispatch id. Safe under any lock.
    void deliver(std::span<PcSample> samples) const noexcept;

  private:
    Session& session_;
    DispatchId dispatch_{};
    CorrelationId recorded_id_{};
    Correlation correlation_;
    runtime::Hold hold_;
};

// The sampling of one agent for one receiver: a tool's buffer, or the command. Never destroyed.
//
// A back end reports a code object's load before it delivers a sample in it (and see
// runtime::store_code), and delivers the last before it reports the unload.
class Session {
  public:
    // It begins stopped. The context, if any, gives the external ids. Throws a Refusal.
    static Session& open(const records::Sampling& plan, Receiver& receiver,
                         runtime::Observer* context);

    // For the command: `open` is called once for each agent that has a source, when a back end
    // first asks for its session.
    static void open_on_demand(std::function<void(AgentId)> open);

    // Whether there is a session, or may be one on demand. It costs one load.
    static bool is_expected() { return expected.load(std::memory_order_acquire); }

    // Null if the agent is not sampled. This may call Source::open(), so hold no lock of that.
    static Session* on(AgentId agent) noexcept;

    // Null unless the agent's session is active. Call it on the submitting thread, before the
    // runtime gets the work. It may call Source::open() too.
    static std::shared_ptr<const Ticket> admit(const runtime::Submission& submission,
                                               AgentId agent) noexcept;

    // Every sampler delivers what it can.
    static void flush_all();

    const records::Sampling& plan() const { return plan_; }
    bool is_active() const { return is_active_; }

    // Neither waits, and both may be repeated.
    void start() noexcept { set_active(true); }
    void stop() noexcept { set_active(false); }

    // For samples of kernels that the device does not tell apart. It fills in the agent.
    void deliver(std::span<PcSample> samples) const noexcept { deliver(samples, {}); }

    // They were taken, and are gone. Safe under any lock, as is the function above.
    void lose(std::uint64_t sample_count) const noexcept;

  private:
    friend class Ticket;

    Session(const records::Sampling& plan, Receiver& receiver, runtime::Observer* context)
        : plan_(plan), receiver_(receiver), context_(context) {}

    void set_active(bool is_active) noexcept;
    void deliver(std::span<PcSample> samples, Correlation correlation) const noexcept;

    static std::atomic<bool> expected;

    const records::Sampling plan_;
    Receiver& receiver_;
    runtime::Observer* const context_;
    std::unique_ptr<Sampler> sampler_;
    std::atomic<bool> is_active_{false};
};

}  // namespace warpwave::sampling
