#include "runtime/call.hpp"

#include <algorithm>

#include "runtime/range.hpp"

namespace warpwave::runtime {
namespace {

CorrelationId id_of(const Interval* interval) {
    return interval != nullptr ? interval->correlation() : CorrelationId::none;
}

}  // namespace

void Interval::begin_observed(Arguments arguments) {
    const std::vector<Observer*>& observers = audience_.observers;
    keep_alive(hold_, correlation(), Holder::host);
    auto& [call, notes] = observed_.emplace(
        ObservedCall{origin(), record_.api, record_.operation, arguments}, observers.size());
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_enter(call, notes[index]);
    }
    for (std::size_t index = 0; index < observers.size(); ++index) {
        observers[index]->on_entered(record_.thread, notes[index]);
    }
    record_.end_ns = 0;  // a tool's own call may have stopped the clock
    record_.start_ns = read_ticks(tick_source);
    call.start_ns = to_boottime_ns(record_.start_ns);
}

void Interval::end_observed() {
    auto& [call, notes] = *observed_;
    const bool took_time = record_.end_ns != record_.start_ns;
    call.end_ns = std::max(call.start_ns, took_time ? to_boottime_ns(record_.end_ns) : 0);
    for (std::size_t index = 0; index < audience_.observers.size(); ++index) {
        audience_.observers[index]->on_exit(call, notes[index]);
    }
}

const records::ApiCall& Interval::end_for_observers() {
    stop_clock();
    if (observed_) end_observed();
    return record_;
}

const Call& Call::issuer() const {
    const Call* call = this;
    while (call != nullptr && records::is_hsa(call->record().api)) call = call->outer_;
    return call != nullptr ? *call : *this;
}

// A thread's ids ascend, so of its innermost call and its innermost range the later is inside.
CorrelationId innermost_id() {
    return std::max(id_of(this_thread.innermost_call), id_of(Range::innermost()));
}

SharedId share_innermost_id(Holder holder) {
    Call* const call = this_thread.innermost_call;
    while (Range* const range = Range::innermost()) {
        if (range->correlation() < id_of(call)) break;
        if (auto shared = range->share(holder)) return std::move(*shared);
    }
    if (call != nullptr) return call->share(holder);
    SharedId fresh{{new_correlation_id(), CorrelationId::none, this_thread.id}};
    keep_alive(fresh.hold, fresh.origin.correlation, holder);
    return fresh;
}

}  // namespace warpwave::runtime
