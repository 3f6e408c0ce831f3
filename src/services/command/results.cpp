#include "services/command/results.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"

namespace warpwave::counters::command {
namespace {

using records::EventKind;
using records::LossCause;

ReadingId new_reading_id() {
    static std::atomic<std::uint64_t> last_id{0};
    return static_cast<ReadingId>(++last_id);
}

// The values follow the event that announces them.
void record(auto event, const std::vector<Value>& values) {
    event.reading = new_reading_id();
    event.value_count = static_cast<std::uint32_t>(values.size());
    runtime::record(event);
    for (const Value& value : values) {
        runtime::record(records::CounterValue{event.reading, CounterId{value.counter->id},
                                              value.instance, value.value});
    }
}

class RecordingReceiver final : public Receiver {
  public:
    explicit RecordingReceiver(std::shared_ptr<LaterPasses> later_passes)
        : later_passes_(std::move(later_passes)) {}

    ~RecordingReceiver() override {
        const bool was_refused = owed_.count() > 0;
        if (was_refused && later_passes_) later_passes_->owed.settle(later_passes_->owed.count());
    }

    void on_samples(const Dispatch& dispatch, std::vector<TimedValues> samples) override {
        const records::KernelDispatch& kernel = dispatch.kernel();
        for (const TimedValues& sample : samples) {
            if (sample.follows_loss) {
                runtime::warn(
                    "counter samples were lost, and the one after each gap is marked: choose a "
                    "longer --spm-sample-interval");
            }
            record(records::CounterSample{.start_ns = sample.start_ns,
                                          .end_ns = sample.end_ns,
                                          .dispatch = kernel.dispatch,
                                          .kernel = kernel.kernel,
                                          .agent = kernel.agent,
                                          .follows_loss = sample.follows_loss ? 1U : 0U},
                   sample.values);
        }
    }

    void on_result(const Dispatch& dispatch, std::vector<Value> values) override {
        record(records::CountedDispatch{.launch = launch_of(dispatch),
                                        .iteration = dispatch.note,
                                        .pass = static_cast<std::uint32_t>(dispatch.pass)},
               values);
        owed_.settle(1);
    }

    void on_failure(const Dispatch& /*dispatch*/) override {
        owed_.lose_the_rest(LossCause::not_counted);
    }

  private:
    Owed owed_{EventKind::counted_dispatch, 1};
    std::shared_ptr<LaterPasses> later_passes_;
};

}  // namespace

Owed::Owed(EventKind kind, std::size_t count) : kind_(kind), count_(count), owner_(getpid()) {
    runtime::expect_records(kind_, std::int64_t(count));
}

void Owed::settle(std::size_t count) {
    count = std::min(count, count_);
    count_ -= count;
    if (count == 0 || owner_ != getpid()) return;
    runtime::expect_records(kind_, -std::int64_t(count));
}

void Owed::lose_the_rest(LossCause cause) {
    if (owner_ != getpid()) return;
    runtime::count_loss(kind_, cause, std::int64_t(count_));
    settle(count_);
}

records::KernelDispatch launch_of(const Dispatch& dispatch) {
    records::KernelDispatch launch = dispatch.kernel();
    records::DeviceWork& work = launch.work;
    if (work.correlation == CorrelationId::none) work.correlation = dispatch.origin.correlation;
    if (work.thread == ThreadId::none) work.thread = dispatch.origin.thread;
    if (work.queue == QueueId::none) work.queue = dispatch.what.queue;
    return launch;
}

std::unique_ptr<Receiver> new_recording_receiver(std::shared_ptr<LaterPasses> later_passes) {
    return std::make_unique<RecordingReceiver>(std::move(later_passes));
}

}  // namespace warpwave::counters::command
