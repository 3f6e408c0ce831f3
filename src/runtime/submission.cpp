#include "runtime/submission.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/clock.hpp"
#include "runtime/call.hpp"

namespace warpwave::runtime {
namespace {

using records::EventKind;

// Work shares the id of the call that issues it, if that call is traced.
CorrelationId current_correlation_id() {
    const Call* call = this_thread.innermost_call;
    return call != nullptr ? call->correlation() : new_correlation_id();
}

DispatchId new_dispatch_id() {
    static std::atomic<std::uint64_t> last_id{0};
    return static_cast<DispatchId>(++last_id);
}

void for_each_in(const Audience* audience, const auto& act) {
    if (audience == nullptr) return;
    for (Subscriber* subscriber : audience->subscribers) act(*subscriber);
}

}  // namespace

// Calls `act(subscriber, kind, count)` for the work that is still open.
void Submission::for_each_open(const auto& act) const {
    const auto for_kind = [&](const Audience* audience, EventKind kind, std::uint32_t count) {
        if (count > 0) for_each_in(audience, [&](Subscriber& to) { act(to, kind, count); });
    };
    for_kind(state_.kernel_audience, EventKind::kernel_dispatch, state_.open.kernels);
    for_kind(state_.copy_audience, EventKind::memory_copy, state_.open.copies);
}

Submission::Submission(Work work) {
    if (work.kernels > 0) state_.kernel_audience = audience_of(Topic::kernels);
    if (work.copies > 0) state_.copy_audience = audience_of(Topic::copies);
    if (!is_wanted()) return;
    state_.open = work;
    state_.correlation = current_correlation_id();
    state_.thread = this_thread.id;
    // The kernels of a graph or command buffer are numbered as they are delivered.
    if (work.kernels == 1 && work.copies == 0) state_.dispatch = new_dispatch_id();
    for_each_open([](Subscriber& to, EventKind kind, auto count) { to.on_submitted(kind, count); });
    state_.submitted_ns = boottime_ns();
}

Submission Submission::unclaimed() {
    Submission submission(Work::nothing);
    submission.state_.kernel_audience = audience_of(Topic::kernels);
    submission.state_.copy_audience = audience_of(Topic::copies);
    return submission;
}

Submission::Submission(Submission&& other) noexcept : state_(std::exchange(other.state_, {})) {}

Submission& Submission::operator=(Submission&& other) noexcept {
    close();
    state_ = std::exchange(other.state_, {});
    return *this;
}

void Submission::complete(records::DeviceWork& work, std::uint64_t noticed_ns) const {
    work.correlation = state_.correlation;
    work.thread = state_.thread;
    if (work.timing == records::Timing::missing || work.timing == records::Timing::failed) {
        work.start_ns = work.end_ns = state_.submitted_ns != 0 ? state_.submitted_ns : noticed_ns;
        return;
    }
    if (work.end_ns < work.start_ns) std::swap(work.start_ns, work.end_ns);
    const std::uint64_t duration_ns = work.end_ns - work.start_ns;
    const std::uint64_t latest_start_ns = noticed_ns - std::min(duration_ns, noticed_ns);
    work.start_ns = std::max(std::min(work.start_ns, latest_start_ns), state_.submitted_ns);
    work.end_ns = work.start_ns + duration_ns;
}

void Submission::deliver(records::KernelDispatch dispatch, std::uint64_t noticed_ns) {
    if (state_.kernel_audience == nullptr) return;
    complete(dispatch.work, noticed_ns);
    dispatch.dispatch = std::exchange(state_.dispatch, DispatchId::none);
    if (dispatch.dispatch == DispatchId::none) dispatch.dispatch = new_dispatch_id();
    for_each_in(state_.kernel_audience, [&](auto& to) { to.on_dispatch(dispatch); });
}

void Submission::deliver(records::MemoryCopy copy, std::uint64_t noticed_ns) {
    complete(copy.work, noticed_ns);
    for_each_in(state_.copy_audience, [&](auto& to) { to.on_copy(copy); });
}

void Submission::close() {
    for_each_open([](Subscriber& to, EventKind kind, auto count) { to.on_closed(kind, count); });
    state_.open = Work::nothing;
}

void Submission::close_as_lost(records::LossCause cause) {
    for_each_open([cause](Subscriber& to, EventKind kind, auto count) {
        to.on_loss({kind, cause, count});
    });
    close();
}

Allocation::Allocation()
    : audience_(audience_of(Topic::allocations)), start_ns_(is_wanted() ? boottime_ns() : 0) {}

void Allocation::report(records::AllocationOperation operation, std::uint64_t address,
                        AgentId agent, std::uint64_t size_bytes) const {
    if (!is_wanted()) return;
    const records::MemoryAllocation allocation{.start_ns = start_ns_,
                                               .end_ns = boottime_ns(),
                                               .correlation = current_correlation_id(),
                                               .address = address,
                                               .size_bytes = size_bytes,
                                               .thread = this_thread.id,
                                               .agent = agent,
                                               .operation = operation};
    for_each_in(audience_, [&](auto& to) { to.on_allocation(allocation); });
}

void report_loss(Topic topic, const records::Loss& loss) {
    for_each_in(audience_of(topic), [&](auto& to) { to.on_loss(loss); });
}

}  // namespace warpwave::runtime
