#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "backends/cuda/pc_collector.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::cuda {

// Samples the kernels of one GPU. Never destroyed.
//
// CUPTI says only how often each instruction was seen between a start and a stop. So work is
// divided into ranges, whose samples all have one owner. A launch joins the open range if that has
// the same owner, and otherwise waits until the GPU is idle. With dispatch ids, each launch is an
// owner.
class PcSampler final : public sampling::Sampler {
  public:
    struct Leave {
        void operator()(PcSampler* sampler) const { --sampler->call_count_; }
    };
    // Keeps the range open. Let go of it when the driver has the work.
    using Entry = std::unique_ptr<PcSampler, Leave>;

    explicit PcSampler(sampling::Session& session);

    // The last thing before a launch, or the beginning of a capture. Null if its GPU has no
    // sampler. It may run tools' code.
    static Entry enter(CUcontext context, const runtime::Submission& submission);

    // These concern every GPU. They wait for sampled work, within the stall limit, and deliver all.
    static void await_all(bool is_at_exit);
    static void leave_context(CUcontext context);

    static bool is_any_enabled();

    // Kernels may be running that were launched before we were loaded.
    static void expect_unseen_work();

    // Each launch asks the session anew.
    void follow_session() override {}
    void flush() override;

  private:
    struct Owner {
        CUcontext context = nullptr;  // null for work that is not sampled
        std::shared_ptr<const sampling::Ticket> ticket = nullptr;

        bool operator==(const Owner&) const = default;
    };
    enum class Goal : std::uint8_t { range_closed, disabled };
    using Gate = std::unique_lock<std::timed_mutex>;

    static bool look_after_all();

    Owner owner_of(CUcontext context, const runtime::Submission& submission) const;
    Gate pass_gate();
    void change_range(Owner wanted);
    void share_range(const Owner& wanted);
    void open_range(Owner owner);
    void reach(Goal goal);
    bool is_sampling() const { return range_ && range_->context != nullptr; }
    bool is_quiet(std::uint64_t patience_ns);
    bool await_quiet();
    bool finish(Goal goal);
    void close_for_good();
    void give_way();
    void tidy_up();
    void read();
    void harvest(const auto& gather);
    void explain_unplaced() const;

    sampling::Session& session_;
    const AgentId agent_;

    std::atomic<int> call_count_{0};  // those that hold an Entry
    std::atomic<bool> has_new_calls_{false};
    std::atomic<std::uint64_t> passage_count_{0};
    std::atomic<CUcontext> enabled_context_{nullptr};  // that of the collector
    std::atomic<bool> is_spoiled_{false};              // the collector must be replaced

    // Launches pass the gate, which is held while ranges change.
    std::timed_mutex gate_;
    bool is_stuck_ = false;  // the last wait for the GPU ran out
    std::uint64_t refusal_ends_ns_ = 0;
    std::uint64_t last_sampled_ns_ = 0;

    // Taken after the gate. The range and the collector change under both.
    std::timed_mutex reading_;
    std::optional<Owner> range_;  // none while no kernel can be running
    std::unique_ptr<PcCollector> collector_;
    std::uint64_t placed_count_ = 0;
    std::uint64_t unplaced_count_ = 0;
};

}  // namespace warpwave::cuda
