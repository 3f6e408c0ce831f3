#include "backends/opencl/polled_stream.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/clock.hpp"
#include "base/thread.hpp"

namespace warpwave::opencl {
namespace {

using counters::Sample;

class Poller {
  public:
    Poller(std::unique_ptr<counters::Meter> meter, std::size_t max_backlog)
        : meter_(std::move(meter)), max_backlog_(max_backlog) {}

    void run(std::uint64_t interval_ns) {
        std::unique_lock lock(mutex_);
        while (meter_ != nullptr && failure_ == nullptr) {
            const std::uint64_t wait_ns = interval_ns - (boottime_ns() - opened_ns_) % interval_ns;
            const auto is_closed = [this] { return meter_ == nullptr; };
            if (closed_.wait_for(lock, std::chrono::nanoseconds(wait_ns), is_closed)) return;
            sample(backlog_.size() < max_backlog_);
        }
    }

    std::vector<Sample> take(bool is_last) {
        const std::lock_guard lock(mutex_);
        if (is_last && failure_ == nullptr) sample(true);
        if (failure_ != nullptr) std::rethrow_exception(failure_);
        return std::exchange(backlog_, {});
    }

    void close() {
        const std::lock_guard lock(mutex_);
        meter_.reset();
        closed_.notify_all();
    }

  private:
    void sample(bool has_room) {
        try {
            counters::Reading totals = meter_->read();
            totals_.resize(totals.size());
            Sample sample{sampled_ns_, boottime_ns(), totals, has_lost_};
            std::ranges::transform(totals, totals_, sample.reading.begin(), std::minus());
            totals_ = std::move(totals);
            sampled_ns_ = sample.end_ns;
            has_lost_ = !has_room;
            if (has_room) backlog_.push_back(std::move(sample));
        } catch (const std::exception&) {
            failure_ = std::current_exception();
        }
    }

    std::mutex mutex_;
    std::condition_variable closed_;
    std::unique_ptr<counters::Meter> meter_;
    const std::size_t max_backlog_;
    const std::uint64_t opened_ns_ = boottime_ns();
    std::uint64_t sampled_ns_ = opened_ns_;
    counters::Reading totals_;
    std::vector<Sample> backlog_;
    bool has_lost_ = false;
    std::exception_ptr failure_;
};

class PolledStream final : public counters::Stream {
  public:
    // Tools are not told of the thread: their code must not run where streams are opened.
    PolledStream(std::shared_ptr<Poller> poller, std::uint64_t interval_ns)
        : poller_(std::move(poller)) {
        start_background_thread("warpwave-stream",
                                [poller = poller_, interval_ns] { poller->run(interval_ns); });
    }
    ~PolledStream() override { poller_->close(); }

    std::vector<Sample> take() override { return poller_->take(false); }
    std::vector<Sample> finish() override { return poller_->take(true); }

  private:
    std::shared_ptr<Poller> poller_;
};

}  // namespace

std::unique_ptr<counters::Stream> poll_meter(std::unique_ptr<counters::Meter> meter,
                                             std::uint64_t interval_ns, std::size_t max_backlog) {
    return std::make_unique<PolledStream>(std::make_shared<Poller>(std::move(meter), max_backlog),
                                          interval_ns);
}

}  // namespace warpwave::opencl
