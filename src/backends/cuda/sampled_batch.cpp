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

void SampledBatch::decode() {
    if (stream_ == nullptr) return;
    const std::vector<counters::Sample> samples = std::exchange(stream_, nullptr)->finish();
    // DEBUG
    if (getenv("WW_DEBUG")) {
        const auto bi = find_launched_blocks(*program_) - program_->events.begin();
        long lo = 1e9, hi = -1e9, losses = 0;
        for (auto& s : samples) losses += s.follows_loss;
        for (auto& k : kernels_) {
            const counters::Sample* best = nullptr;
            for (auto& s : samples)
                if (size_t(bi) < s.reading.size() && s.reading[bi] > 0 &&
                    s.end_ns + 60000 > k.window.start_ns) {
                    best = &s;
                    break;
                }
            if (!best) continue;
            lo = std::min(lo, long(best->end_ns - k.window.start_ns));
            hi = std::max(hi, long(best->start_ns - k.window.end_ns));
        }
        if (!samples.empty() && !kernels_.empty())
            fprintf(stderr,
                    "DBG kernels %zu samples %zu losses %ld min(end-wstart) %ld max(start-wend) "
                    "%ld head %ld tail %ld decode_us %ld\n",
                    kernels_.size(), samples.size(), losses, lo, hi,
                    long(kernels_[0].window.start_ns - samples[0].start_ns),
                    long(samples.back().end_ns - kernels_.back().window.end_ns),
                    long(boottime_ns() - kernels_.back().window.end_ns) / 1000);
    }
    // END
    for (const Kernel& kernel : std::exchange(kernels_, {})) deliver(kernel, samples);
}

void SampledBatch::deliver(const Kernel& kernel,
                           const std::vector<counters::Sample>& samples) const {
    counters::Job& job = *kernel.run.job;
    const std::optional<counters::Reading> total = kernel.window.total(samples);
    if (!total) {
        return job.fail(
            "some of their samples were lost, as happens in long kernels; use --pmc for those");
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
