#pragma once

#include <cstdint>
#include <optional>

#include "records/events.hpp"
#include "runtime/context.hpp"
#include "runtime/retirement.hpp"
#include "runtime/thread_writer.hpp"
#include "runtime/ticks.hpp"

namespace warpwave::runtime {

// The id of the innermost call or range that is open on this thread.
CorrelationId innermost_id();

// What calls and ranges have in common: something on the host with a beginning and an end. Those
// who listened when it began hear of its end, whatever has been started or stopped since.
class Interval {
  public:
    Interval(const Interval&) = delete;
    Interval& operator=(const Interval&) = delete;

    CorrelationId correlation() const { return record_.correlation; }

    // Ends the measured time early, to keep our own work out of it.
    void stop_clock() {
        if (record_.end_ns == 0) [[likely]] {
            record_.end_ns = read_ticks(tick_source);
        }
    }

    bool is_observed() const { return observed_.has_value(); }

    // For a runtime that hands over the arguments anew at the end.
    void set_arguments(Arguments arguments) {
        if (observed_) observed_->call.arguments = arguments;
    }

    void set_result(std::uint64_t result) {
        if (observed_) observed_->call.result = result;
    }

    // It must stay readable until the call ends.
    void set_large_result(std::span<const std::byte> result) {
        if (observed_) observed_->call.large_result = result;
    }

  protected:
    [[gnu::always_inline]] Interval(const Audience& audience, records::Api api,
                                    std::uint16_t operation, CorrelationId ancestor)
        : audience_(audience) {
        record_.correlation = new_correlation_id();
        record_.ancestor = ancestor;
        record_.thread = this_thread.id;
        record_.api = api;
        record_.operation = operation;
    }
    ~Interval() = default;

    [[gnu::always_inline]] void begin(bool is_observed, Arguments arguments) {
        if (is_observed) return begin_observed(arguments);
        record_.start_ns = read_ticks(tick_source);
    }

    [[gnu::always_inline]] void end() {
        stop_clock();
        if (audience_.is_recorder_alone && try_append(record_)) return;
        if (observed_) end_observed();
        for (Subscriber* subscriber : audience_.subscribers) subscriber->on_call(record_);
    }

    // The first half of end(), for those that give subscribers more than the call.
    const records::ApiCall& end_for_observers();

    // Makes it end as it started.
    void take_no_time() { record_.end_ns = record_.start_ns; }

    const records::ApiCall& record() const { return record_; }
    const Audience& audience() const { return audience_; }
    Origin origin() const { return {record_.correlation, record_.ancestor, record_.thread}; }

    Hold hold_;

  private:
    struct Observed {
        Observed(const ObservedCall& begun, std::size_t observer_count)
            : call(begun), notes(observer_count) {}

        ObservedCall call;
        Notes notes;
    };

    void begin_observed(Arguments arguments);
    void end_observed();

    records::ApiCall record_;
    const Audience& audience_;
    std::optional<Observed> observed_;
};

// The id that work or an allocation takes, and a hold on it.
struct SharedId {
    Origin origin;
    Hold hold;
    // What its record bears. Tools are promised the innermost id, but whoever reads a trace looks
    // for the HIP call behind a kernel, and not for the HSA call that HIP made.
    CorrelationId recorded = origin.correlation;
};

// One API call, from construction to destruction, on one thread.
class Call : public Interval {
  public:
    // The arguments must stay readable until the call ends.
    [[gnu::always_inline]] Call(const Audience& audience, records::Api api, std::uint16_t operation,
                                Arguments arguments = {})
        : Call(audience, api, operation, audience.has_observers, arguments) {}

    // Tells no observer, which leaves far less code.
    struct Unobserved {};
    [[gnu::always_inline]] Call(Unobserved /*tag*/, const Audience& audience, records::Api api,
                                std::uint16_t operation)
        : Call(audience, api, operation, false, {}) {}

    [[gnu::always_inline]] ~Call() {
        end();
        if (audience().has_recorder) close_call(post_);
        this_thread.innermost_call = outer_;
    }

    SharedId share(Holder holder) {
        keep_alive(hold_, correlation(), holder);
        return {origin(), hold_, issuer().correlation()};
    }

  private:
    // This call or, if it is HSA's, the nearest one around it that is not.
    const Call& issuer() const;

    [[gnu::always_inline]] Call(const Audience& audience, records::Api api, std::uint16_t operation,
                                bool is_observed, Arguments arguments)
        : Interval(audience, api, operation, ancestor()), outer_(this_thread.innermost_call) {
        this_thread.innermost_call = this;
        begin(is_observed, arguments);
        if (audience.has_recorder) post_ = open_call(record());
    }

    static CorrelationId ancestor() {
        const bool is_outermost =
            this_thread.innermost_call == nullptr && this_thread.open_ranges == nullptr;
        return is_outermost ? CorrelationId::none : innermost_id();
    }

    Call* outer_;
    records::CallPost* post_ = nullptr;
};

// A call whose audience has a lone record keeper.
class KeptCall : public Call {
  public:
    [[gnu::always_inline]] KeptCall(const Audience& audience, records::Api api,
                                    std::uint16_t operation)
        : Call(Unobserved{}, audience, api, operation),
          start_ns_(to_boottime_ns(record().start_ns)),
          external_id_(audience.lone_record_keeper->external_id(record().thread)) {
        keep_alive(hold_, correlation(), Holder::host);
    }

    [[gnu::always_inline]] ~KeptCall() {
        const bool ends_now = record().end_ns == 0;
        stop_clock();
        audience().lone_record_keeper->on_call(record(), start_ns_, external_id_, ends_now);
    }

  private:
    std::uint64_t start_ns_;
    std::uint64_t external_id_;
};

// Shares the id of the innermost open call or range, or makes a fresh one.
SharedId share_innermost_id(Holder holder);

// For a back end whose hook has work left after the runtime's part of the call.
inline void stop_clock_of_current_call() {
    if (this_thread.innermost_call != nullptr) this_thread.innermost_call->stop_clock();
}

}  // namespace warpwave::runtime
