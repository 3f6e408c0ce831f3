#include "backends/cuda/sampled_batch.hpp"

#include <utility>

#include "base/clock.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::cuda {
namespace {

using counters::Event;
using counters::Program;

// CUPTI loses samples when its image is full, and that is emptied safely only between streams.
constexpr std::uint64_t longest_stream_ns = 120 * ns_per_ms;

constexpr const char* launched_blocks = "sm__ctas_launched.sum";

// A sleep would take several times as long as a gap.
std::uint64_t spin_until(std::uint64_t time_ns) {
    while (true) {
        if (const std::uint64_t now_ns = boottime_ns(); now_ns >= time_ns) return now_ns;
    }
}

auto find_launched_blocks(const Program& program) {
    return std::ranges::find(program.events, launched_blocks, &Event::name);
}

std::shared_ptr<const Program> with_launched_blocks(const std::shared_ptr<const Program>& wanted) {
    if (find_launched_blocks(*wanted) != wanted->events.end()) return wanted;
    std::vector<Event> events = wanted->events;
    events.push_back({.name = launched_blocks});
    try {
        return counters::program_for(wanted->agent, std::move(events), counters::Use::device);
    } catch (const counters::Refusal&) {
        runtime::notify(records::Notice::Level::note,
                        "--pmc-fast has no room for the counter with which it notices other work "
                        "on the GPU; ask for fewer counters to have that check");
        return wanted;
    }
}

}  // namespace

void IdleGaps::admit_other_work() {
    if (gap_ends_ns_ == 0) return;
    spin_until(gap_ends_ns_);
    has_other_work_ = true;
}

std::uint64_t IdleGaps::open_window() {
    if (has_other_work_.exchange(false)) close_window();
    return spin_until(gap_ends_ns_);
}

std::uint64_t IdleGaps::close_window() {
    const std::uint64_t now_ns = boottime_ns();
    gap_ends_ns_ = now_ns + SampleWindow::gap_ns;
    return now_ns;
}

SampledBatch::SampledBatch(const std::shared_ptr<const Program>& wanted, IdleGaps& gaps)
    : program_(with_launched_blocks(wanted)), gaps_(gaps) {}

bool SampledBatch::suits(const CountedRun<counters::Job>& run) const {
    return run.job->is_sampled() &&
           std::ranges::includes(program_->events, run.job->program()->events);
}

void SampledBatch::open_range(const CountedRun<counters::Job>& run) {
    if (!is_empty() && boottime_ns() - kernels_.front().window.start_ns > longest_stream_ns) {
        decode();
    }
    if (stream_ == nullptr) {
        stream_ = program_->source->open_stream(program_, SampleWindow::interval_ns);
    }
    kernels_.push_back({run, {.start_ns = gaps_.open_window()}});
}

void SampledBatch::close_range() { kernels_.back().window.end_ns = gaps_.close_window(); }

// The samples of a long kernel are added up as they come, so that they take no room.
void SampledBatch::keep(std::vector<counters::Sample> samples) {
    const SampleWindow& last = kernels_.back().window;
    for (counters::Sample& sample : samples) {
        if (last.end_ns == 0 && !samples_.empty() && samples_.back().start_ns > last.start_ns) {
            counters::Sample& sum = samples_.back();
            std::ranges::transform(sum.reading, sample.reading, sum.reading.begin(), std::plus{});
            sum.end_ns = sample.end_ns;
            sum.follows_loss |= sample.follows_loss;
        } else {
            samples_.push_back(std::move(sample));
        }
    }
}

void SampledBatch::watch_long_kernel() {
    if (stream_ != nullptr) keep(stream_->take());
}

void SampledBatch::decode() {
    if (stream_ == nullptr) return;
    keep(std::exchange(stream_, nullptr)->finish());
    for (const Kernel& kernel : std::exchange(kernels_, {})) deliver(kernel);
    samples_.clear();
}

void SampledBatch::deliver(const Kernel& kernel) const {
    counters::Job& job = *kernel.run.job;
    const std::optional<counters::Reading> total = kernel.window.total(samples_);
    if (!total) {
        return job.fail(
            "some of their samples were lost, as can happen in long kernels; use --pmc for those");
    }
    if (const auto event = find_launched_blocks(*program_); event != program_->events.end()) {
        const double blocks = total->at(event - program_->events.begin());
        const auto own_blocks = static_cast<double>(kernel.run.block_count);
        if (blocks < own_blocks) return job.fail("their samples lack some of their blocks");
        if (blocks > own_blocks) {
            runtime::warn("other work ran on the GPU during some kernels, and is in their counts");
        }
    }
    job.set_reading(part_for(*job.program(), *program_, *total));
}

void SampledBatch::fail(const std::string& reason) {
    for (const Kernel& kernel : std::exchange(kernels_, {})) kernel.run.job->fail(reason);
}

}  // namespace warpwave::cuda
