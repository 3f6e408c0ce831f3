#include "backends/opencl/pmu.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>

namespace warpwave::opencl {
namespace {

using counters::Refusal;
using Cause = Refusal::Cause;

constexpr int no_group = -1;

// A descriptor, or -1 and errno.
int open_event(const PmuEvent& event, pid_t thread, int group) {
    constexpr int any_processor = -1;
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_HARDWARE;
    attributes.config = event.number;
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.exclude_kernel = 1;  // which needs no privilege
    attributes.exclude_hv = 1;
    return static_cast<int>(syscall(SYS_perf_event_open, &attributes, thread, any_processor, group,
                                    PERF_FLAG_FD_CLOEXEC));
}

Refusal explain(const PmuEvent& event, int error) {
    const std::string start = std::string("cannot count ") + event.name + ": ";
    switch (error) {
        case EACCES:
        case EPERM:
        case ENOSYS:
            return {Cause::forbidden,
                    start +
                        "perf_event_open is not allowed here. Run `sysctl "
                        "kernel.perf_event_paranoid=2`, or grant CAP_PERFMON (for a container, "
                        "--cap-add PERFMON)"};
        case ENOENT:
        case ENODEV:
        case EOPNOTSUPP:
        case EINVAL:
            return {Cause::not_on_agent,
                    start +
                        "this machine has no PMU, or one without that event. Give a virtual "
                        "machine a virtual PMU, or count task_clock_ns"};
        case EMFILE:
            return {Cause::failed,
                    start + "it takes a descriptor for each worker thread. Raise `ulimit -n`"};
        default:
            return {Cause::failed, start + describe_errno(error)};
    }
}

}  // namespace

PmuGroup::PmuGroup(pid_t thread, std::span<const PmuEvent* const> events) {
    events_.reserve(events.size());
    for (const PmuEvent* event : events) {
        const int leader = events_.empty() ? no_group : events_.front().descriptor();
        const int descriptor = open_event(*event, thread, leader);
        const int error = errno;
        if (descriptor >= 0) {
            events_.emplace_back(descriptor, event->name);
        } else if (leader != no_group && (error == EINVAL || error == ENOSPC) && !why_not(*event)) {
            throw Refusal(Cause::too_many, std::string("the PMU has no room for ") + event->name +
                                               " beside " + std::to_string(events_.size()) +
                                               " other events; count them in several passes");
        } else {
            throw explain(*event, error);
        }
    }
}

PmuGroup::Counts PmuGroup::read() const {
    Counts counts;
    if (events_.empty()) return counts;
    if (::read(events_.front().descriptor(), &counts, sizeof counts) <= 0 ||
        counts.event_count != events_.size()) {
        throw Refusal(Cause::failed,
                      "the PMU's counters cannot be read; the program may have closed descriptors "
                      "that are not its own");
    }
    return counts;
}

std::optional<Refusal> why_not(const PmuEvent& event) {
    const ErrnoGuard errno_guard;
    const int descriptor = open_event(event, 0, no_group);
    if (descriptor < 0) return explain(event, errno);
    close(descriptor);
    return std::nullopt;
}

void require_unbroken(const PmuGroup::Counts& earlier, const PmuGroup::Counts& later) {
    if (later.enabled_ns - earlier.enabled_ns == later.running_ns - earlier.running_ns) return;
    throw Refusal(Cause::busy,
                  "the PMU did not count all the time. Count fewer events at once, stop other "
                  "profilers, run `sysctl kernel.nmi_watchdog=0`, and keep the program on one kind "
                  "of core");
}

}  // namespace warpwave::opencl
