#include "backends/opencl/worker_meter.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "base/clock.hpp"
#include "base/thread.hpp"

namespace warpwave::opencl {
namespace {

using counters::Refusal;

std::optional<std::uint64_t> cpu_time_ns(clockid_t clock) {
    timespec time{};
    if (clock_gettime(clock, &time) != 0) return std::nullopt;
    return time.tv_sec * 1000 * ns_per_ms + time.tv_nsec;
}

// The sum of the two numbers that `format` finds after the last `mark` in the file.
std::optional<std::uint64_t> sum_in(const std::string& path, const char* mark, const char* format) {
    const std::string text = read_small_file(path).value_or("");
    const std::size_t start = text.rfind(mark);
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    if (start == std::string::npos || std::sscanf(&text[start], format, &first, &second) != 2) {
        return std::nullopt;
    }
    return first + second;
}

// Minor and major ones are fields 10 and 12. The second is a name in brackets.
std::optional<std::uint64_t> faults_in(const std::string& folder) {
    return sum_in(folder + "/stat", ")", ") %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %*s %" SCNu64);
}

// perf's event for these needs a privilege, and without it opens all the same and stays at 0.
std::optional<std::uint64_t> switches_in(const std::string& folder) {
    return sum_in(folder + "/status", "\nvoluntary_ctxt_switches:", "%*s %" SCNu64 " %*s %" SCNu64);
}

std::uint64_t required(std::optional<std::uint64_t> value) {
    if (value) return *value;
    throw Refusal(Refusal::Cause::failed,
                  "a worker thread of the OpenCL runtime cannot be read. It has ended, as after a "
                  "fork or with POCL_ENABLE_UNINIT, or the program has no descriptor left");
}

}  // namespace

bool is_counted_here(OsEvent event) {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    if (event == task_clock) return cpu_time_ns(CLOCK_THREAD_CPUTIME_ID).value_or(0) > 0;
    if (event == page_faults) return faults_in("/proc/self").value_or(0) > 0;
    const auto has_switched = [] { return switches_in("/proc/thread-self").value_or(0) > 0; };
    for (int attempt = 0; attempt < 3 && !has_switched(); ++attempt) sleep_ns(ns_per_ms);
    return has_switched();
}

WorkerMeter::WorkerMeter(const Workers& workers, std::shared_ptr<const counters::Program> program)
    : program_(std::move(program)), setup_(static_cast<const WorkerSetup&>(*program_->setup)) {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    for (const Worker& worker : workers.all) {
        followed_.push_back({&worker, PmuGroup(worker.thread, setup_.pmu)});
    }
    for (Followed& followed : followed_) followed.start = read_from_outside(followed);
    restart_this_thread();
}

counters::Reading WorkerMeter::read() {
    const ErrnoGuard errno_guard;
    const NoCancellation no_cancellation;
    const Followed* const own = find_this_thread();
    const Counts own_counts = own != nullptr ? read_from_inside(*own) : Counts{};

    counters::Reading reading(setup_.places.size() * followed_.size());
    for (std::size_t instance = 0; const Followed& followed : followed_) {
        const Counts now = &followed == own ? own_counts : read_from_outside(followed);
        require_unbroken(followed.start.pmu, now.pmu);
        longest_busy_ns_ =
            std::max(longest_busy_ns_, now.os[task_clock] - followed.start.os[task_clock]);
        for (std::size_t event = 0; const std::size_t place : setup_.places) {
            const auto in = [place](const Counts& counts) {
                return place < os_event_count ? counts.os[place]
                                              : counts.pmu.values[place - os_event_count];
            };
            reading[event++ * followed_.size() + instance] =
                static_cast<double>(in(now)-in(followed.start));
        }
        ++instance;
    }
    return reading;
}

void WorkerMeter::restart_this_thread() {
    if (Followed* const own = find_this_thread()) own->start = read_from_inside(*own);
}

WorkerMeter::Followed* WorkerMeter::find_this_thread() {
    const auto found = std::ranges::find(followed_, gettid(),
                                         [](const Followed& each) { return each.worker->thread; });
    return found != followed_.end() ? &*found : nullptr;
}

WorkerMeter::Counts WorkerMeter::read_from_outside(const Followed& followed) const {
    const Worker& worker = *followed.worker;
    Counts counts{.pmu = followed.group.read()};
    counts.os[task_clock] = required(cpu_time_ns(worker.cpu_clock));
    if (setup_.wants[page_faults]) counts.os[page_faults] = required(faults_in(worker.folder));
    if (setup_.wants[context_switches]) {
        counts.os[context_switches] = required(switches_in(worker.folder));
    }
    return counts;
}

// The same numbers, at a fraction of the cost.
WorkerMeter::Counts WorkerMeter::read_from_inside(const Followed& followed) {
    Counts counts{.pmu = followed.group.read()};
    counts.os[task_clock] = required(cpu_time_ns(CLOCK_THREAD_CPUTIME_ID));
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    counts.os[page_faults] = usage.ru_minflt + usage.ru_majflt;
    counts.os[context_switches] = usage.ru_nvcsw + usage.ru_nivcsw;
    return counts;
}

}  // namespace warpwave::opencl
