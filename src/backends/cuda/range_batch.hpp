#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/cuda/kernel_batch.hpp"
#include "backends/cuda/range_profiler.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {

// Stopping, decoding and starting take as long as thirty ranges do, and each range that there is
// room for takes 1.4 MB.
constexpr std::size_t max_ranges_in_batch = 100;

// Counts each kernel in a range of its own. If the counters need several passes, the first ends
// when the first job comes again, and each further one has the same jobs in the same order.
template <typename Job>
class RangeBatch final : public KernelBatch<Job> {
  public:
    using Program = counters::Program;

    RangeBatch(std::shared_ptr<const Program> program, std::unique_ptr<RangeProfiler> profiler)
        : program_(std::move(program)), profiler_(std::move(profiler)) {}

    const Program& program() const override { return *program_; }
    bool is_empty() const override { return ranges_.empty(); }

    bool suits(const CountedRun<Job>& run) const override {
        const Program& wanted = *run.job->program();
        if (run.job->is_sampled() || wanted.setup->pass_count != pass_count()) return false;
        if (passes_done_ > 0) return ranges_[next_].job == run.job;
        if (begins_second_pass(run)) return true;
        if (pass_count() > 1 && !ranges_.empty() && !run.is_replayed_with_last) return false;
        return std::ranges::includes(program_->events, wanted.events);
    }

    void open_range(const CountedRun<Job>& run) override {
        if (begins_second_pass(run)) stop_pass();
        if (ranges_.empty()) profiler_->reset();
        if (passes_done_ == 0) ranges_.push_back({std::to_string(++last_number_), run.job});
        if (next_ == 0) profiler_->start_pass();
        profiler_->push(ranges_[next_].name);
    }

    void close_range() override {
        profiler_->pop();
        ++next_;
        const bool is_full = pass_count() == 1 && next_ == max_ranges_in_batch;
        if (is_full || (passes_done_ > 0 && next_ == ranges_.size())) stop_pass();
        if (passes_done_ == pass_count()) deliver();
    }

    void decode() override {
        if (ranges_.empty()) return;
        if (pass_count() > 1) throw Error("their replay ended before its last pass");
        stop_pass();
        deliver();
    }

    void fail(const std::string& reason) override {
        for (const Range& range : std::exchange(ranges_, {})) range.job->fail(reason);
    }

    void abandon_profiler() override { profiler_->abandon(); }

  private:
    struct Range {
        std::string name;  // never used twice
        std::shared_ptr<Job> job;
    };

    std::uint32_t pass_count() const { return program_->setup->pass_count; }

    bool begins_second_pass(const CountedRun<Job>& run) const {
        return passes_done_ == 0 && !ranges_.empty() && ranges_.front().job == run.job;
    }

    void stop_pass() {
        profiler_->stop_pass();
        ++passes_done_;
        next_ = 0;
    }

    void deliver() {
        if (!std::ranges::equal(profiler_->decode(), ranges_, {}, {}, &Range::name)) {
            throw Error("CUPTI did not give exactly one set of values for each of them");
        }
        for (std::size_t index = 0; index < ranges_.size(); ++index) {
            Job& job = *ranges_[index].job;
            try {
                job.set_reading(part_for(*job.program(), *program_, profiler_->evaluate(index)));
            } catch (const Error& error) {
                job.fail(error.what());
            }
        }
        ranges_.clear();
        passes_done_ = 0;
    }

    std::shared_ptr<const Program> program_;
    std::unique_ptr<RangeProfiler> profiler_;
    std::vector<Range> ranges_;
    std::size_t next_ = 0;  // of the ranges, in this pass
    std::uint64_t last_number_ = 0;
    std::uint32_t passes_done_ = 0;
};

}  // namespace warpwave::cuda
