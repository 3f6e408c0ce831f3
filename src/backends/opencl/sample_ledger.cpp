#include "backends/opencl/sample_ledger.hpp"

#include <algorithm>
#include <iterator>

#include "base/clock.hpp"

namespace warpwave::opencl {
namespace {

bool is_kept_apart(const SampledLaunch& launch, const SampledLaunches& others) {
    return launch.in_order_queue != QueueId::none &&
           std::ranges::any_of(others, [&](const auto& other) {
               return other->in_order_queue == launch.in_order_queue;
           });
}

// The tightest of a few readings, since the thread may be preempted in one.
std::int64_t raw_clock_offset_ns() {
    std::int64_t offset_ns = SampledLaunch::no_offset;
    for (int reading = 0; reading < 3; ++reading) {
        const std::uint64_t host_ns = boottime_ns();
        offset_ns = std::max(offset_ns, static_cast<std::int64_t>(host_ns - raw_time_ns()));
    }
    return offset_ns;
}

}  // namespace

std::int64_t SampledLaunch::clock_offset_ns() {
    std::int64_t known_ns = offset_ns;
    if (known_ns != no_offset) return known_ns;
    const std::int64_t read_ns = raw_clock_offset_ns();
    return offset_ns.compare_exchange_strong(known_ns, read_ns) ? read_ns : known_ns;
}

void SampleLedger::add(std::vector<Sample> samples) {
    if (samples.empty()) return;
    std::ranges::sort(samples, {}, &Sample::raw_ns);
    const auto added = samples_.insert(samples_.end(), std::make_move_iterator(samples.begin()),
                                       std::make_move_iterator(samples.end()));
    const auto later =
        std::ranges::upper_bound(samples_.begin(), added, added->raw_ns, {}, &Sample::raw_ns);
    std::ranges::inplace_merge(later, added, samples_.end(), {}, &Sample::raw_ns);
}

bool SampleLedger::has_code_of(const SampledLaunch& launch, const Sample& sample) const {
    if (!sample.is_in_kernel()) return !has_overlaps_ && !launch.is_batch;
    return std::ranges::any_of(
        launch.kernels, [&](const auto& kernel) { return kernel.name == sample.image->kernel; });
}

void SampleLedger::conclude(const std::shared_ptr<SampledLaunch>& launch, std::uint64_t start_ns,
                            std::uint64_t end_ns) {
    auto sample = std::ranges::lower_bound(samples_, start_ns, {}, &Sample::raw_ns);
    for (; sample != samples_.end() && sample->raw_ns <= end_ns; ++sample) {
        if (has_code_of(*launch, *sample)) sample->owners.push_back(launch);
    }
}

// A kernel's code runs only for a launch of that kernel. So if just one can have been running, it
// is the owner, though its start and end are not known yet.
bool SampleLedger::decide(Sample& sample, const SampledLaunches& started, bool must_decide) const {
    SampledLaunches sure = sample.owners;
    SampledLaunches unsure;
    for (const auto& launch : started) {
        if (launch->has_ended || sample.raw_ns < launch->not_before_ns ||
            !has_code_of(*launch, sample) || is_kept_apart(*launch, sample.owners)) {
            continue;
        }
        const bool was_seen_running =
            launch->running_from_ns <= sample.raw_ns && sample.raw_ns <= launch->running_until_ns;
        (was_seen_running ? sure : unsure).push_back(launch);
    }
    const bool has_one_candidate = sample.is_in_kernel() && sure.size() + unsure.size() == 1;
    if (!unsure.empty() && sure.size() < 2 && !has_one_candidate && !must_decide) return false;
    sample.owners = std::move(sure);
    if (sample.is_in_kernel()) std::ranges::move(unsure, std::back_inserter(sample.owners));
    return true;
}

std::vector<Sample> SampleLedger::take_decided(std::uint64_t horizon_ns,
                                               const SampledLaunches& started) {
    const bool must_decide = undecided_count_ >= most_undecided;
    std::vector<Sample> decided;
    std::vector<Sample> left;
    undecided_count_ = 0;
    for (Sample& sample : samples_) {
        if (sample.raw_ns > horizon_ns) {
            left.push_back(std::move(sample));
        } else if (!decide(sample, started, must_decide)) {
            left.push_back(std::move(sample));
            ++undecided_count_;
        } else if (!sample.owners.empty()) {
            decided.push_back(std::move(sample));
        }
    }
    samples_ = std::move(left);
    return decided;
}

}  // namespace warpwave::opencl
