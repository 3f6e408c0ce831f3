#include "runtime/watch.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace warpwave::runtime {
namespace {

using Course = ObservedWork::Course;

std::atomic<std::size_t> watch_count{0};

bool is_kernel(const Description& what) {
    return std::holds_alternative<records::KernelDispatch>(what.event);
}

// A tool pairs the two ends of a copy by its direction, so that stays as it was announced.
Description with_outcome(Description announced, const Description& outcome) {
    if (auto* copy = std::get_if<records::MemoryCopy>(&announced.event)) {
        const auto& made = std::get<records::MemoryCopy>(outcome.event);
        copy->work = made.work;
        copy->size_bytes = made.size_bytes;
    } else {
        announced.event = outcome.event;
    }
    if (announced.symbol == SymbolId::none) announced.symbol = outcome.symbol;
    return announced;
}

}  // namespace

Enqueuing::~Enqueuing() {
    for (std::size_t index = 0; index < audience_.observers.size(); ++index) {
        audience_.observers[index]->on_enqueued(work_, notes_[index]);
    }
}

void Watch::Listeners::for_each(const auto& act) {
    if (audience == nullptr) return;
    for (std::size_t index = 0; index < audience->observers.size(); ++index) {
        act(*audience->observers[index], notes[index]);
    }
}

Watch::Watch(SharedId id) : id_(std::move(id)) { ++watch_count; }

void Watch::forget_count_in_child() { watch_count = 0; }

Watch::~Watch() {
    if (announced_) {
        const ObservedWork work{id_.origin, *announced_, Course::abandoned};
        listeners_to(work.what).for_each([&](auto& to, Note& note) { to.on_complete(work, note); });
    }
    rider_.reset();
    id_.hold.reset();
    --watch_count;
}

std::size_t Watch::count() { return watch_count; }

Watch::Listeners& Watch::listeners_to(const Description& what) {
    return is_kernel(what) ? kernel_listeners_ : copy_listeners_;
}

// Those who are in the new audience and were in the old one keep their notes.
void Watch::submit(const ObservedWork& work, const Audience* audience) {
    Listeners& listeners = listeners_to(work.what);
    Listeners before = std::exchange(listeners, Listeners(audience));
    if (const auto notes = std::move(first_notes_)) listeners.notes = std::move(*notes);
    listeners.for_each([&](Observer& observer, Note& note) {
        bool is_new = true;
        before.for_each([&](const Observer& known, const Note& kept) {
            if (&known != &observer) return;
            note = kept;
            is_new = false;
        });
        if (is_new) observer.on_submit(work, note);
    });
}

void Watch::settle(Listeners& listeners) const {
    listeners.for_each([this](auto& to, Note& note) { to.on_entered(id_.origin.thread, note); });
}

std::unique_ptr<Enqueuing> Watch::announce(const Description& what, const Audience*& audience) {
    const ObservedWork work{id_.origin, what, Course::announced};
    Listeners& listeners = listeners_to(what);
    const Audience* const before = audience_of(Topic::kernels);
    submit(work, audience);
    listeners.for_each([&](auto& to, Note& note) { to.on_enter(work, note); });
    settle(listeners);
    announced_ = what;
    if (!is_kernel(what)) return nullptr;

    auto enqueuing = std::make_unique<Enqueuing>(*audience, listeners.notes, work);
    if (const Audience* now = audience_of(Topic::kernels); now != before) {
        audience = now;
        submit(work, audience);
        settle(listeners);
    }
    return enqueuing;
}

void Watch::expect(const Audience* kernel_audience, const Audience* copy_audience) {
    submit({id_.origin, {records::KernelDispatch{}}, Course::unannounced}, kernel_audience);
    submit({id_.origin, {records::MemoryCopy{}}, Course::unannounced}, copy_audience);
    settle(kernel_listeners_);
    settle(copy_listeners_);
}

void Watch::adopt(const Audience* kernel_audience, const Audience* copy_audience) {
    kernel_listeners_ = Listeners(kernel_audience);
    copy_listeners_ = Listeners(copy_audience);
}

void Watch::complete(const Description& what) {
    ObservedWork work{id_.origin, what, Course::unannounced};
    if (announced_ && is_kernel(*announced_) == is_kernel(what)) {
        work = {id_.origin, with_outcome(*announced_, what), Course::announced};
        announced_.reset();
    }
    listeners_to(what).for_each([&](auto& to, Note& note) { to.on_complete(work, note); });
    if (rider_ == nullptr || !is_kernel(what)) return;
    rider_->on_record(std::get<records::KernelDispatch>(what.event));
    if (work.course == Course::announced) rider_.reset();
}

std::uint64_t Watch::external_id(Observer& observer) {
    std::optional<std::uint64_t> id;
    kernel_listeners_.for_each([&](const Observer& known, const Note& note) {
        if (&known == &observer) id = note.external_id;
    });
    return id ? *id : observer.external_id(id_.origin.thread);
}

}  // namespace warpwave::runtime
