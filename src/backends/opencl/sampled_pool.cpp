#include "backends/opencl/sampled_pool.hpp"

#include <algorithm>

#include "backends/opencl/cpu_source.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/stragglers.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/clock.hpp"
#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::opencl {
namespace {

using sampling::Refusal;

constexpr std::uint64_t ns_per_us = 1000;
constexpr std::uint64_t tick_ns = 20 * ns_per_ms;

thread_local int delivery_depth = 0;

void warn_of_failure(const Error& error) {
    runtime::warn(std::string("OpenCL kernels are not sampled: ") + error.what());
}

// Gives whether it may have started. PoCL calls a command buffer running only at its end.
bool observe(SampledLaunch& launch, cl_int status, std::uint64_t asked_ns) {
    if (status > CL_RUNNING && !launch.is_batch) {
        launch.not_before_ns = asked_ns;
        return false;
    }
    if (status == CL_RUNNING && !launch.is_batch) {
        launch.running_from_ns = std::min(launch.running_from_ns, raw_time_ns());
        launch.running_until_ns = asked_ns;
    }
    return true;
}

void survey_queue(Queue& queue, std::uint64_t now_ns, SampledLaunches& started) {
    // Threads that share a queue leave the order of their commands open, unless one came after.
    std::uint64_t blocked_from_ns = SampledLaunch::never;
    queue.any_command([&](const Command& command) {
        SampledLaunch* const launch = command.sampled ? command.sampled->launch().get() : nullptr;
        if (command.submission.submitted_ns() > blocked_from_ns) {
            if (launch != nullptr) launch->not_before_ns = now_ns;
            return false;
        }
        const cl_int status = status_of(command.event);
        if (status > CL_COMPLETE && queue.is_in_order()) {
            blocked_from_ns = std::min(blocked_from_ns, command.enqueued_ns);
        }
        if (launch != nullptr && observe(*launch, status, now_ns)) {
            started.push_back(command.sampled->launch());
        }
        return false;
    });
}

}  // namespace

void SampledPool::add_session(const sampling::Session& session) {
    const std::uint64_t interval_ns = session.plan().interval * ns_per_us;
    const std::lock_guard lock(mutex_);
    if (interval_ns_ != 0 && interval_ns_ != interval_ns) {
        throw Refusal(Refusal::Cause::busy,
                      "PoCL's CPU devices share their worker threads, so all must be sampled at "
                      "the same interval");
    }
    sessions_.push_back(&session);
    interval_ns_ = interval_ns;
}

void SampledPool::note_queue(const Queue& queue) {
    if (is_forked_) return;
    const std::lock_guard lock(mutex_);
    if (std::exchange(has_queue_, true) || !queue.is_in_order()) ledger_.expect_overlaps();
}

std::unique_ptr<Tap> SampledPool::make_tap() {
    const Workers& workers = source_.workers();
    try {
        return make_perf_tap(workers, interval_ns_);
    } catch (const Error& error) {
        using Level = records::Notice::Level;  // without the command, nobody would see a note
        runtime::notify(runtime::settings().inspects_kernels ? Level::note : Level::warning,
                        std::string("OpenCL kernels are sampled by timers and a real-time signal, "
                                    "because ") +
                            error.what());
    }
    is_prepared_ = true;  // unlike the search for workers, this is not worth a second try
    return make_timer_tap(device_, workers, interval_ns_);
}

void SampledPool::prepare() {
    const NoCancellation no_cancellation;
    const std::lock_guard preparing(preparation_mutex_);
    if (is_prepared_) return;
    try {
        std::unique_ptr<Tap> tap = make_tap();
        const std::lock_guard lock(mutex_);
        tap_ = std::move(tap);
        is_prepared_ = true;
    } catch (const Error& error) {
        warn_of_failure(error);
    }
}

void SampledPool::start_thread() {
    if (has_thread_ || has_thread_.exchange(true)) return;
    runtime::start_thread("warpwave-sample", [this] {
        while (!runtime_may_be_gone()) runtime::guarded([this] { tick(); });
    });
}

void SampledPool::begin(SampledLaunch& launch) {
    if (launch.ticket != nullptr) {
        prepare();
        start_thread();
    }
    const std::lock_guard lock(mutex_);
    launch.not_before_ns = *submissions_ns_.insert(raw_time_ns());
    ++open_count_;
    if (launch.ticket == nullptr) return;
    ++open_ticket_count_;
    last_ticket_ns_ = launch.not_before_ns;
    std::iter_swap(sessions_.begin(), std::ranges::find(sessions_, launch.session));
    if (!is_tapping_) resume_tap();
}

void SampledPool::end_submission(std::uint64_t began_ns) {
    const std::lock_guard lock(mutex_);
    submissions_ns_.erase(submissions_ns_.find(began_ns));
}

void SampledPool::conclude(const std::shared_ptr<SampledLaunch>& launch,
                           std::optional<Times> raw_ns) {
    const std::lock_guard lock(mutex_);
    --open_count_;
    if (launch->session != nullptr) --open_ticket_count_;
    launch->has_ended = true;
    if (!raw_ns) return;
    if (launch->session != nullptr) sampled_work_ns_ += raw_ns->second - raw_ns->first;
    read_tap();
    ledger_.conclude(launch, raw_ns->first, raw_ns->second);
}

void SampledPool::resume_tap() {
    if (tap_ == nullptr) return;
    const NoCancellation no_cancellation;
    try {
        if (!is_tapping_) images_.refresh();
        tap_->resume();
        if (!std::exchange(is_tapping_, true)) tap_resumed_.notify_one();
    } catch (const Error& error) {
        tap_->pause();
        is_tapping_ = false;
        warn_of_failure(error);
    }
}

void SampledPool::read_tap() {
    constexpr std::size_t most_waiting = 4 * SampleLedger::most_undecided;
    if (!is_tapping_) return;
    std::vector<RawSample> taken;
    std::uint64_t lost = tap_->read(taken);
    if (taken.empty() && lost == 0) return;

    const NoCancellation no_cancellation;
    images_.refresh();
    std::vector<Sample> samples;
    for (const RawSample& raw : taken) {
        if (ledger_.size() + samples.size() >= most_waiting || images_.is_in_doubt(raw.address)) {
            ++lost;
        } else {
            samples.push_back({raw, images_.find(raw.address)});
        }
    }
    ledger_.add(std::move(samples));
    sessions_.front()->lose(lost);
}

// Perf counts CPU time from its start, so it goes on between kernels for as long as it is wanted.
bool SampledPool::is_tap_needed() const {
    constexpr std::uint64_t patience_ns = 100 * ns_per_ms;
    if (open_ticket_count_ > 0 || raw_time_ns() < last_ticket_ns_ + patience_ns) return true;
    return !tap_->wakes_idle_workers() &&
           std::ranges::any_of(sessions_, &sampling::Session::is_active);
}

void SampledPool::tick() {
    sleep_ns(tick_ns);
    std::unique_lock lock(mutex_);
    tap_resumed_.wait(lock, [this] { return is_tapping_ || ledger_.size() > 0; });
    read_tap();
    images_.refresh();
    if (is_tapping_ && is_tap_needed()) {
        resume_tap();
    } else if (std::exchange(is_tapping_, false)) {
        tap_->pause();
    }
    lock.unlock();
    if (runtime_may_be_gone()) return;
    for (const auto& queue : busy_queues()) {
        if (queue->sampled_pool() == this) queue->collect(Queue::Effort::exhaustive);
    }
    deliver(0);
}

SampledLaunches SampledPool::survey(std::uint64_t now_ns) const {
    SampledLaunches started;
    for (const auto& queue : busy_queues()) {
        if (queue->sampled_pool() == this) survey_queue(*queue, now_ns, started);
    }
    return started;
}

void SampledPool::deliver(std::uint64_t patience_ns) {
    if (!is_sampled() || delivery_depth > 0 || !may_ask_runtime()) return;
    const NoCancellation no_cancellation;
    {
        const std::unique_lock delivering(delivery_mutex_, std::chrono::nanoseconds(patience_ns));
        if (!delivering) return;
        const Nested nested(delivery_depth);

        std::unique_lock lock(mutex_);
        read_tap();
        if (ledger_.size() == 0) return;
        const std::uint64_t now_ns = raw_time_ns();
        const std::uint64_t horizon_ns =
            submissions_ns_.empty() ? now_ns : *submissions_ns_.begin();
        lock.unlock();
        const SampledLaunches started = survey(now_ns);
        lock.lock();
        const std::vector<Sample> decided = ledger_.take_decided(horizon_ns, started);
        lock.unlock();
        delivered_count_ += delivery_.deliver(decided);
    }
    unload_released_code();
}

// A program may wait for each of a great many commands in turn.
void SampledPool::deliver_if_cheap() {
    constexpr std::size_t most_to_survey = 64;
    if (!is_sampled()) return;
    if (const std::lock_guard lock(mutex_); ledger_.size() == 0 || open_count_ > most_to_survey) {
        return;
    }
    deliver(tick_ns);
}

void SampledPool::warn_if_too_short() {
    constexpr std::uint64_t enough_intervals = 10;
    if (!is_sampled() || delivered_count_ > 0 || runtime::settings().inspects_kernels) return;
    const std::lock_guard lock(mutex_);
    if (tap_ == nullptr || sampled_work_ns_ == 0) return;
    if (sampled_work_ns_ > enough_intervals * interval_ns_) return;
    if (std::exchange(has_warned_, true)) return;
    runtime::warn("no PC sample fell in an OpenCL kernel, because they ran for only " +
                  std::to_string(sampled_work_ns_ / ns_per_us) + " us in all, at an interval of " +
                  std::to_string(interval_ns_ / ns_per_us) +
                  " us; shorten the interval, or give them more work");
}

}  // namespace warpwave::opencl
