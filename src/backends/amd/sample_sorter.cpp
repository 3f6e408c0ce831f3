#include "backends/amd/sample_sorter.hpp"

#include <algorithm>
#include <utility>

#include "backends/amd/code_objects.hpp"
#include "backends/amd/signals.hpp"

namespace warpwave::amd {
namespace {

using records::PcSample;
using Kind = SampledRuns::Match::Kind;

constexpr std::size_t most_deferred_samples = 1 << 17;

// Neighbours are mostly in one code object.
void locate(std::span<PcSample> samples) {
    std::optional<LoadedCode> code;
    for (PcSample& sample : samples) {
        if (sample.is_invalid != 0) continue;
        if (!code || !code->holds(sample.offset)) code = sampled_code_at(sample.offset);
        if (!code) continue;
        sample.object = code->id;
        sample.offset -= code->address;
    }
}

}  // namespace

void SampleSorter::deliver(const RocrSampling::Batch& batch, std::uint64_t flushed_ns,
                           bool may_defer) {
    session_.lose(batch.lost_count);
    auto raw = batch.samples.begin();
    for (PcSample& record : parser_.parse(batch.samples)) {
        record.time_ns = to_boottime_ns(raw->time);
        waiting_.push_back({record, raw++->slot});
    }
    deliver_certain();

    const std::size_t kept_count = may_defer ? std::min(waiting_.size(), most_deferred_samples) : 0;
    session_.lose(waiting_.size() - kept_count);
    waiting_.resize(kept_count);
    for (const Sample& sample : waiting_) {
        flushed_ns = std::min(flushed_ns, sample.record.time_ns - SampledRuns::clock_error_ns);
    }
    runs_.forget_finished_before(flushed_ns);
}

void SampleSorter::deliver_certain() {
    const sampling::Ticket* ticket = nullptr;
    std::vector<PcSample> of_ticket;
    const auto pass_on = [&] {
        if (ticket == nullptr) return;
        locate(of_ticket);
        ticket->deliver(of_ticket);
        of_ticket.clear();
    };
    std::uint64_t ambiguous_count = 0;
    for (const Sample& sample : std::exchange(waiting_, {})) {
        const auto [kind, run] = runs_.find(sample.slot, sample.record.time_ns);
        if (kind == Kind::undecided) waiting_.push_back(sample);
        if (kind == Kind::ambiguous) ++ambiguous_count;
        if (kind != Kind::certain || run->ticket == nullptr) continue;
        if (run->ticket.get() != ticket) pass_on();
        ticket = run->ticket.get();
        of_ticket.push_back(sample.record);
    }
    pass_on();
    session_.lose(ambiguous_count);
}

}  // namespace warpwave::amd
