#include "runtime/scratch.hpp"

namespace warpwave::runtime {

ScratchChange::ScratchChange(const ObservedScratch& what)
    : audience_(audience_of(Topic::scratch_memory)), what_(what) {
    if (audience_ == nullptr) return;
    SharedId id = share_innermost_id(Holder::host);
    hold_ = std::move(id.hold);
    what_.origin = id.origin;
    what_.event.correlation = id.recorded;
    what_.event.thread = id.origin.thread;
    const std::vector<Observer*>& observers = audience_->observers;
    notes_ = Notes(observers.size());
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_enter(what_, notes_[index]);
    }
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_entered(id.origin.thread, notes_[index]);
    }
    what_.event.start_ns = boottime_ns();
}

void ScratchChange::end(std::uint32_t flags, std::uint64_t size_bytes, std::uint64_t wave_slots) {
    if (audience_ == nullptr) return;
    what_.event.end_ns = boottime_ns();
    what_.event.flags = flags;
    what_.event.size_bytes = size_bytes;
    what_.wave_slots = wave_slots;
    for (Subscriber* subscriber : audience_->subscribers) subscriber->on_scratch(what_.event);
    for (std::size_t index = 0; index < audience_->observers.size(); ++index) {
        audience_->observers[index]->on_exit(what_, notes_[index]);
    }
}

}  // namespace warpwave::runtime
