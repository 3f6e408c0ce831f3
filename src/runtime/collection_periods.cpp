#include "runtime/collection_periods.hpp"

#include <pthread.h>

#include <algorithm>

#include "base/thread.hpp"
#include "runtime/recorder.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::runtime {
namespace {

constexpr std::uint64_t most_recorded_switchings = 100'000;

std::uint64_t elapsed_ns() {
    const std::uint64_t now_ns = boottime_ns();
    return now_ns - std::min(now_ns, settings().launch_ns);
}

class Follower {
  public:
    Follower(void (*set_on)(bool), std::uint64_t most_records)
        : set_on_(set_on), records_left_(most_records) {
        catch_up();
    }

    void follow() {
        while (phase_.end_ns != Phase::never) {
            sleep_ns(phase_.end_ns - std::min(phase_.end_ns, elapsed_ns()));
            catch_up();
        }
    }

  private:
    void catch_up() {
        const bool was_on = phase_.is_on;
        const std::uint64_t start_ns = boottime_ns();
        phase_ = phase_at(settings().periods, elapsed_ns());
        set_on_(phase_.is_on);
        if (phase_.is_on == was_on || records_left_ == 0) return;
        --records_left_;
        record(records::Switching{phase_.is_on, start_ns, boottime_ns()});
    }

    void (*set_on_)(bool);
    std::uint64_t records_left_;
    Phase phase_;
};

void in_background(const auto& work) {
    guarded([&] { start_background_thread("warpwave-period", [work] { guarded(work); }); });
}

}  // namespace

Phase phase_at(std::span<const records::CollectionPeriod> periods, std::uint64_t elapsed_ns) {
    std::uint64_t start_ns = 0;
    for (const auto& [delay_ns, duration_ns, repeats] : periods) {
        const std::uint64_t cycle_ns = delay_ns + duration_ns;
        if (cycle_ns == 0) continue;
        const std::uint64_t cycles = (elapsed_ns - start_ns) / cycle_ns;
        if (repeats != 0 && cycles >= repeats) {
            start_ns += repeats * cycle_ns;
            continue;
        }
        start_ns += cycles * cycle_ns;
        if (elapsed_ns - start_ns < delay_ns) return {false, start_ns + delay_ns};
        return {true, start_ns + cycle_ns};
    }
    return {};
}

void follow_collection_periods(void (*set_on)(bool)) {
    static Follower first(set_on, most_recorded_switchings);
    static const auto kept_set_on = set_on;
    in_background([] { first.follow(); });
    // A child records no switchings, or it would get a stream even if it uses no device.
    pthread_atfork(nullptr, nullptr,
                   [] { in_background([] { Follower(kept_set_on, 0).follow(); }); });
}

}  // namespace warpwave::runtime
