#include "runtime/allocation.hpp"

namespace warpwave::runtime {
namespace {

records::MemoryAllocation event_of(const Allocation::Change& change, const SharedId& id) {
    return {.correlation = id.recorded,
            .address = change.address,
            .size_bytes = change.size_bytes,
            .thread = id.origin.thread,
            .agent = change.agent,
            .operation = change.operation};
}

}  // namespace

Allocation::Allocation()
    : audience_(audience_of(Topic::allocations)), start_ns_(is_wanted() ? boottime_ns() : 0) {}

Allocation::~Allocation() {
    if (id_) leave(expected_);
}

void Allocation::enter(const Change& change) {
    const std::vector<Observer*>& observers = audience_->observers;
    id_ = share_innermost_id(Holder::host);
    expected_ = event_of(change, *id_);
    notes_ = Notes(observers.size());
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_enter(ObservedAllocation{id_->origin, expected_}, notes_[index]);
    }
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_entered(id_->origin.thread, notes_[index]);
    }
    start_ns_ = boottime_ns();
}

void Allocation::leave(const records::MemoryAllocation& event) {
    for (std::size_t index = 0; index < audience_->observers.size(); ++index) {
        audience_->observers[index]->on_exit(ObservedAllocation{id_->origin, event}, notes_[index]);
    }
    id_.reset();
}

void Allocation::report(const Change& change) {
    if (!is_wanted()) return;
    const std::uint64_t start_ns = start_ns_;
    const std::uint64_t end_ns = boottime_ns();
    if (!id_) {
        Change before = change;
        if (change.size_bytes != 0) before.address = 0;
        enter(before);
    }
    records::MemoryAllocation event = event_of(change, *id_);
    event.start_ns = start_ns;
    event.end_ns = end_ns;
    for (Subscriber* subscriber : audience_->subscribers) subscriber->on_allocation(event);
    leave(event);
}

}  // namespace warpwave::runtime
