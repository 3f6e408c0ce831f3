#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "records/definitions.hpp"
#include "records/events.hpp"
#include "runtime/watch.hpp"

namespace warpwave::runtime {

// What a submission takes from its thread, for a kernel that the runtime may pass on later, or
// from another thread.
struct Provenance {
    static Provenance of_kernel_on_this_thread();

    const Audience* audience = nullptr;
    ThreadId thread{};
    std::optional<SharedId> id;  // if a call or range was open
    TextId label{};
    StackId stack{};
    std::uint64_t submitted_ns = 0;
    Notes notes;  // with the external ids of that moment
};

// Work handed to a device. It captures its audience, its thread and the correlation id of the
// call in progress once, and delivers its records to exactly that audience.
//
// Until its records are delivered, or it is closed or destroyed, it counts as unfinished, which is
// a loss if the process ends.
class Submission {
  public:
    // The records that it should lead to.
    struct Work {
        std::uint32_t kernels = 0;
        std::uint32_t copies = 0;

        static const Work nothing, kernel, copy;
    };

    explicit Submission(Work work);

    // For a single kernel or copy. If anyone observes it, `describe()` is asked for an optional
    // Description, and observers are told before the runtime is. Reset `enqueuing` when the
    // runtime's call has returned.
    Submission(Work work, const auto& describe, std::unique_ptr<Enqueuing>& enqueuing) {
        capture(work);
        if (is_observed()) enqueuing = tell_observers(describe());
        begin();
    }

    // Likewise, for a kernel that was submitted before now.
    Submission(Provenance provenance, const auto& describe, std::unique_ptr<Enqueuing>& enqueuing) {
        capture(std::move(provenance));
        if (is_observed()) enqueuing = tell_observers(describe());
        begin();
    }

    // For whatever a runtime reports with no known call behind it.
    static Submission unclaimed();

    Submission(Submission&& other) noexcept;
    Submission& operator=(Submission&& other) noexcept;
    ~Submission() { close(); }

    // False if nobody listens, so that the work need not be followed.
    bool is_wanted() const {
        return state_.kernel_audience != nullptr || state_.copy_audience != nullptr;
    }
    bool is_observed() const { return watch_ != nullptr; }
    TextId label() const { return state_.label; }
    Watch* watch() const { return watch_.get(); }
    std::uint64_t submitted_ns() const { return state_.submitted_ns; }

    // Lets the trace name a single kernel if the process ends before it has a record.
    void name_kernel(KernelId kernel, TextId name = {});
    bool has_recorded_kernel() const {
        return state_.dispatch != DispatchId::none && state_.kernel_audience != nullptr &&
               state_.kernel_audience->has_recorder;
    }

    // For work of which nobody knows how many records it has: it stays unfinished until it is
    // closed.
    void expect_any_number() { state_.expects_any_number = true; }

    // The back end fills in all but the ids and the thread. The times are moved, keeping their
    // distance, to end by `noticed_ns` and above all to start after the submission.
    void deliver(Description what, std::uint64_t noticed_ns);

    // No more records are owed, though some may follow.
    void close();
    // Closes work that ran, but of which there will be no record.
    void close_as_lost(records::LossCause cause);

  private:
    void capture(Work work);
    void capture(Provenance provenance);
    void open(Work work, SharedId id);
    std::unique_ptr<Enqueuing> tell_observers(std::optional<Description> what);
    void begin();
    void for_each_open(const auto& act) const;
    void forget_name();
    void complete(records::DeviceWork& work, std::uint64_t noticed_ns) const;

    struct State {
        const Audience* kernel_audience = nullptr;
        const Audience* copy_audience = nullptr;
        Work open;
        ThreadId thread{};
        CorrelationId correlation{};
        DispatchId dispatch{};
        TextId label{};
        StackId stack{};
        std::uint64_t submitted_ns = 0;
        bool is_named = false;
        bool expects_any_number = false;
    };
    State state_;
    std::unique_ptr<Watch> watch_;
};

inline constexpr Submission::Work Submission::Work::nothing{0, 0};
inline constexpr Submission::Work Submission::Work::kernel{1, 0};
inline constexpr Submission::Work Submission::Work::copy{0, 1};

// For losses that belong to no one submission.
void report_loss(Topic topic, const records::Loss& loss);

}  // namespace warpwave::runtime
