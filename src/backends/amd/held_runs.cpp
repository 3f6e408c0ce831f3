#include "backends/amd/held_runs.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "backends/amd/completions.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

struct Busy {
    std::mutex mutex;
    std::set<HeldRuns*> queues;  // that have runs
};

Busy& busy() { return immortal<Busy>(); }

}  // namespace

struct HeldRuns::Run {
    std::shared_ptr<counters::Job> job;
    std::shared_ptr<const void> replay;
    InFlight in_flight;
    PooledSignal gate{PooledSignal::Use::polled, {}};
    std::optional<PooledSignal> own_signal;  // unless the kernel came with one
    hsa_signal_t kernel_signal{};
    std::optional<CounterClaim> claim;
    std::shared_ptr<const CounterPackets> counters;
};

std::shared_ptr<const CounterPackets> HeldRuns::packets_for(
    const std::shared_ptr<const counters::Program>& program) {
    constexpr std::size_t most_kept = 32;
    const auto known = std::ranges::find(recent_packets_, program, &CounterPackets::program);
    if (known != recent_packets_.end()) {
        recent_packets_.splice(recent_packets_.begin(), recent_packets_, known);
    } else {
        recent_packets_.push_front(std::make_shared<CounterPackets>(agent_, program));
        if (recent_packets_.size() > most_kept) recent_packets_.pop_back();
    }
    return recent_packets_.front();
}

std::weak_ptr<const void> HeldRuns::append(Packet kernel, const std::shared_ptr<counters::Job>& job,
                                           std::shared_ptr<const void> replay,
                                           std::vector<Packet>& packets) {
    packets.reserve(packets.size() + most_packets);
    const auto run = std::make_shared<Run>();
    run->job = job;
    run->replay = std::move(replay);
    if (kernel.completion_signal.handle == 0) {
        kernel.completion_signal =
            run->own_signal.emplace(PooledSignal::Use::polled, hsa_signal_t{}).handle();
    }
    run->kernel_signal = kernel.completion_signal;
    if (job->program() != nullptr) {
        try {
            run->claim.emplace(job->program()->agent, counters::Use::dispatch);
            run->counters = packets_for(job->program());
        } catch (const Error& error) {
            job->fail(error.what());
        }
    }

    const WorkLock lock(busy().mutex);
    if (!progress_) {
        progress_.emplace(PooledSignal::Use::awaited, hsa_signal_t{});
        steps_seen_ = 0;
    }
    busy().queues.insert(this);
    runs_.push_back(run);
    if (runs_.size() == 1) wake_completion_thread();

    packets.push_back(barrier_packet(progress_->handle()));
    packets.push_back(waiting_packet(run->gate.handle()));
    if (run->counters != nullptr) {
        const aql::Commands& commands = run->counters->commands();
        packets.insert(packets.end(),
                       {commands.start, kernel, commands.read, with_system_fences(commands.stop)});
    } else {
        packets.insert(packets.end(), {kernel, barrier_packet({})});
    }
    packets.back().completion_signal = progress_->handle();
    return run;
}

bool HeldRuns::has_closed_gate() const {
    const WorkLock lock(busy().mutex);
    return !runs_.empty() && !runs_.back()->gate.is_done();
}

// The reading comes first: the end of the turn lets the next kernel clear the counters.
void HeldRuns::finish(Run& run) const {
    if (run.counters != nullptr) {
        runtime::guarded([&] { run.job->set_reading(run.counters->reading()); });
    }
    run.claim.reset();
    run.job->on_end();
    if (run.replay == nullptr) return;
    records::DeviceWork work;
    read_dispatch_times(agent_, run.kernel_signal, work);
    run.job->set_times(work.start_ns, work.end_ns);
}

// Each run takes two steps.
void HeldRuns::advance() {
    while (!runs_.empty() && progress_ && progress_->has_counted_down(steps_seen_ + 1)) {
        Run& run = *runs_.front();
        if (++steps_seen_ % 2 == 1) {
            run.job->request_turn([gate = run.gate.handle()] { open_gate(gate); });
        } else {
            finish(run);
            runs_.pop_front();
        }
    }
    if (runs_.empty()) progress_.reset();
}

void HeldRuns::abandon() {
    const WorkLock lock(busy().mutex);
    advance();
    for (const auto& run : runs_) {
        run->job->fail("their queue was destroyed, or HSA shut down, before they had finished");
        run->gate.abandon();  // its turn may be on its way
    }
    runs_.clear();
    progress_.reset();
    recent_packets_.clear();
    busy().queues.erase(this);
}

void HeldRuns::advance_all() {
    const WorkLock lock(busy().mutex);
    for (HeldRuns* queue : busy().queues) queue->advance();
    std::erase_if(busy().queues, [](const HeldRuns* queue) { return queue->runs_.empty(); });
}

std::vector<AwaitedSignal> HeldRuns::awaited_signals() {
    const WorkLock lock(busy().mutex);
    std::vector<AwaitedSignal> signals;
    for (const HeldRuns* queue : busy().queues) {
        if (queue->progress_)
            signals.push_back({queue->progress_->handle(), queue->steps_seen_ + 1});
    }
    return signals;
}

void HeldRuns::forget_all_in_child() { std::construct_at(&busy()); }

}  // namespace warpwave::amd
