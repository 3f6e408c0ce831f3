#pragma once

#include <cstdint>

#include "records/definitions.hpp"
#include "records/events.hpp"
#include "runtime/context.hpp"

namespace warpwave::runtime {

// Work handed to a device. It captures its subscribers, its thread and the correlation id of the
// call in progress once, and delivers its records to exactly those subscribers.
//
// Until it is closed or destroyed it counts as unfinished, which is a loss if the process ends.
class Submission {
  public:
    // The records that it should lead to.
    struct Work {
        std::uint32_t kernels = 0;
        std::uint32_t copies = 0;

        static const Work nothing, kernel, copy;
    };

    explicit Submission(Work work);

    // For whatever a runtime reports with no known call behind it.
    static Submission unclaimed();

    Submission(Submission&& other) noexcept;
    Submission& operator=(Submission&& other) noexcept;
    ~Submission() { close(); }

    // False if nobody listens, so that the work need not be followed.
    bool is_wanted() const {
        return state_.kernel_audience != nullptr || state_.copy_audience != nullptr;
    }
    std::uint64_t submitted_ns() const { return state_.submitted_ns; }

    // The back end fills in all but the ids and the thread. The times are moved, keeping their
    // distance, to end by `noticed_ns` and above all to start after the submission.
    void deliver(records::KernelDispatch dispatch, std::uint64_t noticed_ns);
    void deliver(records::MemoryCopy copy, std::uint64_t noticed_ns);

    void close();
    // Closes work that ran, but of which there will be no record.
    void close_as_lost(records::LossCause cause);

  private:
    void for_each_open(const auto& act) const;
    void complete(records::DeviceWork& work, std::uint64_t noticed_ns) const;

    struct State {
        const Audience* kernel_audience = nullptr;
        const Audience* copy_audience = nullptr;
        Work open;
        ThreadId thread{};
        CorrelationId correlation{};
        DispatchId dispatch{};
        std::uint64_t submitted_ns = 0;
    };
    State state_;
};

inline constexpr Submission::Work Submission::Work::nothing{0, 0};
inline constexpr Submission::Work Submission::Work::kernel{1, 0};
inline constexpr Submission::Work Submission::Work::copy{0, 1};

// An allocation or free: construct it before the runtime's own call, and report if that succeeds.
class Allocation {
  public:
    Allocation();

    bool is_wanted() const { return audience_ != nullptr; }
    void report(records::AllocationOperation operation, std::uint64_t address,
                AgentId agent = AgentId::none, std::uint64_t size_bytes = 0) const;

  private:
    const Audience* audience_;
    std::uint64_t start_ns_;
};

// For losses that belong to no one submission.
void report_loss(Topic topic, const records::Loss& loss);

}  // namespace warpwave::runtime
