#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/cuda/range_profiler.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {

// The kernels that have been counted since the last decoding, each in a range of its own. Stopping,
// decoding and starting take as long as thirty ranges do.
//
// After an exception, call fail() and destroy it. `Job` is a counters::Job.
template <typename Job>
class RangeBatch {
  public:
    using Program = counters::Program;

    static std::size_t capacity_for(const Program& program) {
        return program.setup->pass_count == 1 ? 100 : 1;
    }

    RangeBatch(std::shared_ptr<const Program> program, std::unique_ptr<RangeProfiler> profiler)
        : program_(std::move(program)), profiler_(std::move(profiler)) {}

    const Program& program() const { return *program_; }
    bool is_empty() const { return ranges_.empty(); }

    // Whether the job's next run can be counted here.
    bool suits(const Job& job) const {
        const Program& wanted = *job.program();
        if (wanted.setup->pass_count != program_->setup->pass_count) return false;
        if (passes_done_ > 0) return ranges_.back().job.get() == &job;
        return std::ranges::includes(program_->events, wanted.events);
    }

    void open_range(std::shared_ptr<Job> job) {
        const bool is_first = ranges_.empty();
        if (passes_done_ == 0) ranges_.push_back({std::to_string(++last_number_), std::move(job)});
        if (is_first) profiler_->reset();
        if (is_first || passes_done_ > 0) profiler_->start_pass();
        profiler_->push(ranges_.back().name);
    }

    // A full batch is decoded when its last pass is over.
    void close_range() {
        profiler_->pop();
        if (ranges_.size() < capacity_for(*program_)) return;
        stop_pass();
        if (passes_done_ == program_->setup->pass_count) deliver();
    }

    // Gives every job its reading. Call it between ranges.
    void decode() {
        if (ranges_.empty()) return;
        if (passes_done_ > 0) throw Error("their replay ended before its last pass");
        stop_pass();
        deliver();
    }

    void fail(const std::string& reason) {
        for (const Range& range : std::exchange(ranges_, {})) range.job->fail(reason);
    }

    void abandon_profiler() { profiler_->abandon(); }

  private:
    struct Range {
        std::string name;  // never used twice
        std::shared_ptr<Job> job;
    };

    void stop_pass() {
        profiler_->stop_pass();
        ++passes_done_;
    }

    void deliver() {
        if (!std::ranges::equal(profiler_->decode(), ranges_, {}, {}, &Range::name)) {
            throw Error("CUPTI did not give exactly one set of values for each of them");
        }
        for (std::size_t index = 0; index < ranges_.size(); ++index) {
            Job& job = *ranges_[index].job;
            try {
                job.set_reading(part_for(*job.program(), profiler_->evaluate(index)));
            } catch (const Error& error) {
                job.fail(error.what());
            }
        }
        ranges_.clear();
        passes_done_ = 0;
    }

    // Each of CUPTI's metrics has a single value.
    counters::Reading part_for(const Program& wanted, const counters::Reading& whole) const {
        const auto& events = program_->events;
        counters::Reading part;
        for (const counters::Event& event : wanted.events) {
            part.push_back(whole.at(std::ranges::find(events, event) - events.begin()));
        }
        return part;
    }

    std::shared_ptr<const Program> program_;
    std::unique_ptr<RangeProfiler> profiler_;
    std::vector<Range> ranges_;
    std::uint64_t last_number_ = 0;
    std::uint32_t passes_done_ = 0;
};

}  // namespace warpwave::cuda
