#include "runtime/submission.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"
#include "runtime/runtime.hpp"
#include "runtime/stacks.hpp"

namespace warpwave::runtime {
namespace {

using records::EventKind;

bool has_observers(const Audience* audience) {
    return audience != nullptr && audience->has_observers;
}

DispatchId new_dispatch_id() {
    static std::atomic<std::uint64_t> last_id{0};
    return static_cast<DispatchId>(++last_id);
}

void for_each_in(const Audience* audience, const auto& act) {
    if (audience == nullptr) return;
    for (Subscriber* subscriber : audience->subscribers) act(*subscriber);
}

// `owed` is how many such records the submission was counted with. There may be more.
void hand_over(const Audience* audience, EventKind kind, std::uint32_t& owed, const auto& give) {
    const bool was_owed = owed > 0;
    if (was_owed) --owed;
    for_each_in(audience, [&](Subscriber& to) {
        if (!was_owed) to.on_submitted(kind, 1);
        give(to);
        to.on_closed(kind, 1);
    });
}

TextId current_label() {
    TextId label{};
    if (this_thread.kernel_label != nullptr) {
        guarded([&] { label = define_text(*this_thread.kernel_label); });
    }
    return label;
}

StackId stack_for(const Audience& audience) {
    StackId stack{};
    if (audience.has_recorder && settings().records_stacks) {
        guarded([&] { stack = define_current_stack(); });
    }
    return stack;
}

}  // namespace

Provenance Provenance::of_kernel_on_this_thread() {
    Provenance provenance{audience_of(Topic::kernels), current_thread()};
    if (provenance.audience == nullptr) return provenance;
    if (innermost_id() != CorrelationId::none) provenance.id = share_innermost_id(Holder::work);
    provenance.label = current_label();
    provenance.stack = stack_for(*provenance.audience);
    provenance.submitted_ns = boottime_ns();
    const std::vector<Observer*>& observers = provenance.audience->observers;
    provenance.notes = Notes(observers.size());
    for (std::size_t index = 0; index < observers.size(); ++index) {
        provenance.notes[index] = {.external_id = observers[index]->external_id(provenance.thread),
                                   .is_settled = true};
    }
    return provenance;
}

// Calls `act(subscriber, kind, count)` for the work that is still open.
void Submission::for_each_open(const auto& act) const {
    const auto for_kind = [&](const Audience* audience, EventKind kind, std::uint32_t count) {
        if (count > 0) for_each_in(audience, [&](Subscriber& to) { act(to, kind, count); });
    };
    for_kind(state_.kernel_audience, EventKind::kernel_dispatch, state_.open.kernels);
    for_kind(state_.copy_audience, EventKind::memory_copy, state_.open.copies);
}

Submission::Submission(Work work) {
    capture(work);
    if (is_observed()) tell_observers(std::nullopt);
    begin();
}

void Submission::capture(Work work) {
    if (work.kernels > 0) state_.kernel_audience = audience_of(Topic::kernels);
    if (work.copies > 0) state_.copy_audience = audience_of(Topic::copies);
    if (!is_wanted()) return;
    if (state_.kernel_audience != nullptr) {
        state_.label = current_label();
        state_.stack = stack_for(*state_.kernel_audience);
    }
    open(work, share_innermost_id(Holder::work));
}

void Submission::capture(Provenance provenance) {
    state_.kernel_audience = provenance.audience;
    if (!is_wanted()) return;
    state_.label = provenance.label;
    state_.stack = provenance.stack;
    state_.submitted_ns = provenance.submitted_ns;
    if (!provenance.id) {
        provenance.id = SharedId{{new_correlation_id(), CorrelationId::none, provenance.thread}};
        keep_alive(provenance.id->hold, provenance.id->origin.correlation, Holder::work);
    }
    open(Work::kernel, std::move(*provenance.id));
    if (watch_ != nullptr) watch_->begin_with(std::move(provenance.notes));
}

void Submission::open(Work work, SharedId id) {
    state_.open = work;
    state_.correlation = id.recorded;
    state_.thread = id.origin.thread;
    // The kernels of a graph or command buffer are numbered as they are delivered.
    if (work.kernels == 1 && work.copies == 0) state_.dispatch = new_dispatch_id();
    if (has_observers(state_.kernel_audience) || has_observers(state_.copy_audience)) {
        guarded([&] { watch_ = std::make_unique<Watch>(std::move(id)); });
    }
}

std::unique_ptr<Enqueuing> Submission::tell_observers(std::optional<Description> what) {
    std::unique_ptr<Enqueuing> enqueuing;
    guarded([&] {
        if (!what) return watch_->expect(state_.kernel_audience, state_.copy_audience);
        auto* const kernel = std::get_if<records::KernelDispatch>(&what->event);
        if (kernel != nullptr) kernel->dispatch = state_.dispatch;
        enqueuing = watch_->announce(
            *what, kernel != nullptr ? state_.kernel_audience : state_.copy_audience);
    });
    return enqueuing;
}

void Submission::begin() {
    if (!is_wanted()) return;
    for_each_open([](Subscriber& to, EventKind kind, auto count) { to.on_submitted(kind, count); });
    if (state_.submitted_ns == 0) state_.submitted_ns = boottime_ns();
}

Submission Submission::unclaimed() {
    Submission submission(Work::nothing);
    State& state = submission.state_;
    state.kernel_audience = audience_of(Topic::kernels);
    state.copy_audience = audience_of(Topic::copies);
    if (has_observers(state.kernel_audience) || has_observers(state.copy_audience)) {
        submission.watch_ = std::make_unique<Watch>(SharedId{});
        submission.watch_->adopt(state.kernel_audience, state.copy_audience);
    }
    return submission;
}

Submission::Submission(Submission&& other) noexcept
    : state_(std::exchange(other.state_, {})), watch_(std::move(other.watch_)) {}

Submission& Submission::operator=(Submission&& other) noexcept {
    close();
    state_ = std::exchange(other.state_, {});
    watch_ = std::move(other.watch_);
    return *this;
}

void Submission::name_kernel(KernelId kernel, TextId name) {
    if (!has_recorded_kernel()) return;
    state_.is_named = post_launch(state_.dispatch, kernel, name, state_.submitted_ns);
}

void Submission::forget_name() {
    if (std::exchange(state_.is_named, false)) take_down_launch(state_.dispatch);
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

void Submission::deliver(Description what, std::uint64_t noticed_ns) {
    Work nothing;
    Work& owed = state_.expects_any_number ? nothing : state_.open;
    if (auto* const kernel = std::get_if<records::KernelDispatch>(&what.event)) {
        if (state_.kernel_audience == nullptr) return;
        complete(kernel->work, noticed_ns);
        kernel->label = state_.label;
        kernel->stack = state_.stack;
        forget_name();
        kernel->dispatch = std::exchange(state_.dispatch, DispatchId::none);
        if (kernel->dispatch == DispatchId::none) kernel->dispatch = new_dispatch_id();
        hand_over(state_.kernel_audience, EventKind::kernel_dispatch, owed.kernels,
                  [&](Subscriber& to) { to.on_dispatch(*kernel); });
    } else {
        auto& copy = std::get<records::MemoryCopy>(what.event);
        complete(copy.work, noticed_ns);
        hand_over(state_.copy_audience, EventKind::memory_copy, owed.copies,
                  [&](Subscriber& to) { to.on_copy(copy); });
    }
    if (watch_ != nullptr) watch_->complete(what);
}

void Submission::close() {
    forget_name();
    for_each_open([](Subscriber& to, EventKind kind, auto count) { to.on_withdrawn(kind, count); });
    state_.open = Work::nothing;
}

void Submission::close_as_lost(records::LossCause cause) {
    for_each_open([cause](Subscriber& to, EventKind kind, auto count) {
        to.on_loss({kind, cause, count});
        to.on_closed(kind, count);
    });
    state_.open = Work::nothing;
    close();
}

void report_loss(Topic topic, const records::Loss& loss) {
    const auto count = static_cast<std::uint32_t>(loss.count);
    for_each_in(audience_of(topic), [&](Subscriber& to) {
        to.on_submitted(loss.kind, count);
        to.on_loss(loss);
        to.on_closed(loss.kind, count);
    });
}

}  // namespace warpwave::runtime
