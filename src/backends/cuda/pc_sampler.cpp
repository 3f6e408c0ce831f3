#include "backends/cuda/pc_sampler.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "backends/cuda/contexts.hpp"
#include "backends/cuda/module_callback.hpp"
#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/chore.hpp"
#include "services/counting/client.hpp"

namespace warpwave::cuda {
namespace {

using std::chrono::nanoseconds;

constexpr std::uint64_t reading_period_ns = 50 * ns_per_ms;
// What it takes to see that an idle GPU is idle, and what a tool can be kept waiting.
constexpr std::uint64_t glance_ns = 2 * ns_per_ms;
constexpr std::uint64_t flushing_patience_ns = 20 * ns_per_ms;
constexpr std::uint64_t gate_patience_ns = 250 * ns_per_ms;
constexpr std::uint64_t refusal_repeated_ns = 1000 * ns_per_ms;
// No other process can sample or count meanwhile, but enabling it again takes 0.1 s.
constexpr std::uint64_t idle_before_disabling_ns = 2000 * ns_per_ms;

struct Samplers {
    std::mutex mutex;
    std::map<AgentId, PcSampler*> by_agent;
};

std::atomic<pid_t> owning_process{0};  // a forked child must leave CUDA alone
std::atomic<bool> is_exiting{false};
std::atomic<bool> has_unseen_work{false};

bool is_own_process() { return owning_process == getpid(); }

std::vector<PcSampler*> all_samplers() {
    std::vector<PcSampler*> list;
    if (!is_own_process()) return list;
    auto& [mutex, samplers] = immortal<Samplers>();
    const std::lock_guard lock(mutex);
    list.reserve(samplers.size());
    for (const auto& [agent, sampler] : samplers) list.push_back(sampler);
    return list;
}

PcSampler* sampler_of(CUcontext context) {
    if (owning_process != 0 && !is_own_process()) return nullptr;
    const AgentId agent = follow_context(context);
    if (sampling::Session::on(agent) == nullptr) return nullptr;
    auto& [mutex, samplers] = immortal<Samplers>();
    const std::lock_guard lock(mutex);
    const auto found = samplers.find(agent);
    return found != samplers.end() ? found->second : nullptr;
}

counters::Chore& reader(counters::Chore::Task* task) {
    static auto& chore = *new counters::Chore("warpwave-pcs", task, reading_period_ns);
    return chore;
}

// Once CUPTI has sampled, so that it runs before what CUPTI made for that is destroyed.
void arrange_closing_at_exit() {
    [[maybe_unused]] static const int once =
        std::atexit([] { runtime::guarded([] { PcSampler::await_all(true); }); });
}

}  // namespace

PcSampler::PcSampler(sampling::Session& session) : session_(session), agent_(session.plan().agent) {
    owning_process = getpid();
    auto& [mutex, samplers] = immortal<Samplers>();
    const std::lock_guard lock(mutex);
    samplers[agent_] = this;
}

void PcSampler::expect_unseen_work() { has_unseen_work = true; }

PcSampler::Entry PcSampler::enter(CUcontext context, const runtime::Submission& submission) {
    const NoCancellation no_cancellation;
    PcSampler* const sampler = sampler_of(context);
    if (sampler == nullptr) return nullptr;
    reader(look_after_all).prepare();
    Owner wanted = sampler->owner_of(context, submission);

    const Gate gate = sampler->pass_gate();
    if (sampler->range_ != wanted || sampler->is_spoiled_) sampler->change_range(std::move(wanted));
    sampler->has_new_calls_ = true;
    ++sampler->call_count_;
    return Entry(sampler);
}

// Ranges cannot change during a capture, so its beginning opens one for all that runs beside it.
PcSampler::Owner PcSampler::owner_of(CUcontext context,
                                     const runtime::Submission& submission) const {
    if (!session_.is_active()) return {};
    if (!session_.plan().wants_dispatch_ids || submission.watch() == nullptr || is_capturing()) {
        return {context};
    }
    auto ticket = sampling::Session::admit(submission, agent_);
    if (ticket == nullptr) return {};
    runtime::notify(records::Notice::Level::note,
                    "kernels were serialized, so that their PC samples have dispatch ids");
    return {context, std::move(ticket)};
}

// Whoever has it waits for the stall limit at most, but many threads may be ahead.
PcSampler::Gate PcSampler::pass_gate() {
    Gate gate(gate_, std::try_to_lock);
    while (!gate) {
        const std::uint64_t count_before = passage_count_;
        if (gate.try_lock_for(2 * runtime::stall_limit() + std::chrono::seconds(5))) break;
        if (passage_count_ == count_before) throw Error("CUPTI's PC sampling does not answer");
    }
    ++passage_count_;
    return gate;
}

void PcSampler::change_range(Owner wanted) {
    if (wanted.context != nullptr && is_exiting) {
        runtime::warn("kernels launched after the program had begun to exit are not sampled");
    }
    if (is_exiting || boottime_ns() < refusal_ends_ns_) wanted = {};
    if (range_ == wanted && !is_spoiled_) return;

    // Counting a kernel needs the hardware.
    const bool must_disable =
        collector_ != nullptr &&
        (is_spoiled_ || (wanted.context != nullptr ? wanted.context != enabled_context_
                                                   : counters::Client::any_exists()));
    const bool must_wait = range_ || must_disable || (has_unseen_work && last_sampled_ns_ == 0);
    if (must_wait && !await_quiet()) return share_range(wanted);
    reach(must_disable ? Goal::disabled : Goal::range_closed);
    open_range(std::move(wanted));
}

// The launch has to go ahead beside other work.
void PcSampler::share_range(const Owner& wanted) {
    if (!is_capturing() && (wanted.context != nullptr || is_sampling())) {
        runtime::warn(
            "PC sampling could not keep kernels apart, because work on their GPU did not end "
            "within the stall limit (--max-stall or WARPWAVE_MAX_STALL). Until it ends, samples "
            "have no dispatch ids and take no notice of pauses, and other contexts have none");
    }
    if (is_sampling()) {
        const std::lock_guard lock(reading_);
        if (range_->ticket != nullptr) harvest([this] { return collector_->read(); });
        range_->ticket = nullptr;
    } else {
        const bool can_start =
            collector_ == nullptr || (wanted.context == enabled_context_ && !is_spoiled_);
        open_range({can_start ? wanted.context : nullptr});
    }
}

void PcSampler::open_range(Owner owner) {
    const std::lock_guard lock(reading_);
    range_ = Owner{};
    // Enabling it allocates memory, which would spoil the capture.
    if (owner.context == nullptr || (collector_ == nullptr && is_capturing())) return;
    try {
        if (collector_ == nullptr) {
            collector_ = open_pc_collector(owner.context, session_.plan(), [this] { give_way(); });
        }
        collector_->start();
    } catch (const Error& error) {
        runtime::warn(std::string("some kernels are not sampled: ") + error.what());
        refusal_ends_ns_ = boottime_ns() + refusal_repeated_ns;
        // At once, because the next launch would end the process.
        collector_.reset();
        enabled_context_ = nullptr;
        return;
    }
    enabled_context_ = owner.context;
    range_ = std::move(owner);
    arrange_closing_at_exit();
    reader(look_after_all).wake();
}

// The GPU is quiet.
void PcSampler::reach(Goal goal) {
    const std::lock_guard lock(reading_);
    if (is_sampling()) {
        harvest([this] {
            collector_->stop();
            return collector_->read();
        });
        last_sampled_ns_ = boottime_ns();
    }
    if (collector_ != nullptr && (goal == Goal::disabled || is_spoiled_)) {
        harvest([this] { return collector_->close(); });
        collector_.reset();
        enabled_context_ = nullptr;
        is_spoiled_ = false;
    }
    range_.reset();
    is_stuck_ = false;
}

// Call it under `reading_`.
void PcSampler::harvest(const auto& gather) {
    Harvest gathered;
    try {
        gathered = gather();
    } catch (const Error& error) {
        runtime::warn(std::string("more PC samples were lost than could be counted: ") +
                      error.what());
        gathered.lost_count = is_spoiled_.exchange(true) ? 0 : 1;
    }
    if (gathered.has_overflowed && !is_spoiled_.exchange(true)) {
        runtime::warn(
            "more PC samples were lost than could be counted, because the GPU made them faster "
            "than CUPTI could decode them; choose a longer interval");
        ++gathered.lost_count;
    }
    session_.lose(gathered.lost_count);
    unplaced_count_ += gathered.unplaced_count;
    for (const records::PcSample& sample : gathered.samples) placed_count_ += sample.count;
    if (range_ && range_->ticket != nullptr) return range_->ticket->deliver(gathered.samples);
    session_.deliver(gathered.samples);
    if (gathered.samples.empty() || !session_.plan().wants_dispatch_ids) return;
    runtime::notify(records::Notice::Level::note,
                    "some PC samples have no dispatch id, because their kernels ran together or "
                    "while a stream was being captured");
}

// A tool may ask from inside a driver call that another reader is waiting for.
void PcSampler::read() {
    const std::unique_lock lock(reading_, nanoseconds(gate_patience_ns));
    if (lock && is_sampling() && !is_spoiled_) harvest([this] { return collector_->read(); });
}

// With the gate held, it stays so.
bool PcSampler::is_quiet(std::uint64_t patience_ns) {
    return !is_capturing() && wait_for(patience_ns, [this] { return call_count_ == 0; }) &&
           await_idle(agent_, patience_ns);
}

// What has outlasted one wait is not waited for again.
bool PcSampler::await_quiet() {
    if (is_stuck_ && !has_reached_marks(agent_)) return false;
    if (is_quiet(runtime::stall_ns())) return true;
    if (!is_capturing()) is_stuck_ = true;
    return false;
}

void PcSampler::flush() {
    if (!is_own_process() || enabled_context_ == nullptr) return;
    if (ModuleCallback::is_on_this_thread()) return;
    const NoCancellation no_cancellation;
    const Gate gate(gate_, nanoseconds(gate_patience_ns));
    if (gate && is_sampling() && is_quiet(flushing_patience_ns)) return reach(Goal::range_closed);
    read();
}

bool PcSampler::finish(Goal goal) {
    if (enabled_context_ == nullptr) return true;
    const Gate gate = pass_gate();
    if (goal == Goal::disabled ? collector_ == nullptr : !is_sampling()) return true;
    const bool is_idle = await_quiet();
    is_idle ? reach(goal) : read();
    return is_idle;
}

void PcSampler::close_for_good() {
    if (finish(Goal::disabled)) return;
    const Gate gate = pass_gate();
    const std::lock_guard lock(reading_);
    if (collector_ == nullptr) return;
    if (is_sampling()) {
        runtime::warn(
            "the last PC samples are missing, because their GPU was still busy when their context "
            "or the program ended");
    }
    collector_->abandon();
    collector_.reset();
    enabled_context_ = nullptr;
    is_spoiled_ = false;
    range_ = Owner{};
}

void PcSampler::await_all(bool is_at_exit) {
    const NoCancellation no_cancellation;
    if (is_at_exit && is_exiting.exchange(true)) return;
    for (PcSampler* sampler : all_samplers()) {
        is_at_exit ? sampler->close_for_good() : (void)sampler->finish(Goal::range_closed);
        if (is_at_exit) sampler->explain_unplaced();
    }
}

void PcSampler::leave_context(CUcontext context) {
    const NoCancellation no_cancellation;
    for (PcSampler* sampler : all_samplers()) {
        if (sampler->enabled_context_ == context) sampler->close_for_good();
    }
}

bool PcSampler::is_any_enabled() {
    return std::ranges::any_of(all_samplers(), [](const PcSampler* sampler) {
        return sampler->enabled_context_ != nullptr;
    });
}

// There are always some, in the instructions that tracing adds to each kernel.
void PcSampler::explain_unplaced() const {
    constexpr std::uint64_t least_percent = 20;
    const std::uint64_t total = placed_count_ + unplaced_count_;
    if (total < 100 || 100 * unplaced_count_ < least_percent * total) return;
    runtime::notify(records::Notice::Level::note,
                    std::to_string(100 * unplaced_count_ / total) +
                        "% of the PC samples are left out, because CUPTI gives no instruction for "
                        "them: they fell in the driver's code, or in device functions that were "
                        "compiled separately (-rdc or -G)");
}

void PcSampler::give_way() {
    if (session_.is_active()) return;
    const Gate gate(gate_, nanoseconds(gate_patience_ns));
    if (gate && is_quiet(gate_patience_ns)) reach(Goal::disabled);
}

// Launches pass while it reads, and it takes the gate only if none has come for a while.
void PcSampler::tidy_up() {
    read();
    if (has_new_calls_.exchange(false)) return;
    const Gate gate(gate_, std::try_to_lock);
    if (!gate || collector_ == nullptr || call_count_ > 0) return;
    if (!is_sampling() && boottime_ns() - last_sampled_ns_ < idle_before_disabling_ns) return;
    if (is_quiet(glance_ns)) reach(is_sampling() ? Goal::range_closed : Goal::disabled);
}

bool PcSampler::look_after_all() {
    bool has_work = false;
    for (PcSampler* sampler : all_samplers()) {
        if (sampler->enabled_context_ == nullptr || is_exiting) continue;
        sampler->tidy_up();
        has_work = true;
    }
    return has_work;
}

}  // namespace warpwave::cuda
