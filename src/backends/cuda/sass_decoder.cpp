#include "backends/cuda/sass_decoder.hpp"

#include <rocprofiler-sdk/pc_sampling.h>

#include <utility>

#include "base/error.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::cuda {
namespace {

#define REASON(name) ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_##name

std::uint32_t nearest_reason(std::string_view stall) {
    if (stall == "selected") return REASON(NONE);
    if (stall == "not_selected") return REASON(ARBITER_NOT_WIN);
    if (stall == "wait") return REASON(ALU_DEPENDENCY);
    if (stall == "barrier") return REASON(BARRIER_WAIT);
    if (stall == "sleeping") return REASON(SLEEP_WAIT);
    if (stall == "no_instructions" || stall == "branch_resolving") {
        return REASON(NO_INSTRUCTION_AVAILABLE);
    }
    if (stall.ends_with("_scoreboard") || stall == "drain" || stall == "membar" ||
        stall == "imc_miss") {
        return REASON(WAITCNT);
    }
    if (stall.ends_with("_throttle") || stall == "dispatch_stall") {
        return REASON(ARBITER_WIN_EX_STALL);
    }
    return REASON(OTHER_WAIT);
}

// Looks each function up once. It keeps views of their names.
class Places {
  public:
    explicit Places(const FindFunction& find) : find_(find) {}

    std::optional<CodePlace> of(std::uint64_t checksum, const char* function,
                                std::uint64_t offset) {
        const Key key{static_cast<std::uint32_t>(checksum), function != nullptr ? function : ""};
        const auto [start, is_new] = starts_.try_emplace(key);
        if (is_new) start->second = find_(key.first, key.second);
        if (!start->second) return std::nullopt;
        return CodePlace{start->second->object, start->second->offset + offset};
    }

  private:
    using Key = std::pair<std::uint32_t, std::string_view>;

    const FindFunction& find_;
    std::map<Key, std::optional<CodePlace>> starts_;
};

}  // namespace

// Each reason has a twin, which counts those of its samples at which no other warp issued either.
bool SampleDecoder::add_reason(std::uint32_t index, std::string_view metric) {
    constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
    if (!metric.starts_with(prefix) || metric.ends_with("_not_issued")) return false;
    const std::string_view stall = metric.substr(prefix.size());
    reasons_[index] = {.stall = runtime::define_text(stall),
                       .snapshot = nearest_reason(stall),
                       .is_issued = static_cast<std::uint8_t>(stall == "selected" ? 1 : 0)};
    return true;
}

void SampleDecoder::decode(const CUpti_PCSamplingData& data, Harvest& harvest) const {
    harvest.lost_count += data.droppedSamples;
    harvest.unplaced_count += data.nonUsrKernelsTotalSamples;
    harvest.has_overflowed |= data.hardwareBufferFull != 0;
    Places places(find_);
    for (const CUpti_PCSamplingPCData& pc : std::span(data.pPcData, data.totalNumPcs)) {
        const std::optional<CodePlace> place = places.of(pc.cubinCrc, pc.functionName, pc.pcOffset);
        for (const auto& counted : std::span(pc.stallReason, pc.stallReasonCount)) {
            const auto reason = reasons_.find(counted.pcSamplingStallReasonIndex);
            if (reason == reasons_.end() || counted.samples == 0) continue;
            if (!place) {
                harvest.lost_count += counted.samples;
                continue;
            }
            records::PcSample& sample = harvest.samples.emplace_back(reason->second);
            sample.object = place->object;
            sample.offset = place->offset;
            sample.count = counted.samples;
        }
    }
}

std::vector<records::InstructionCount> decode_counts(std::span<const CUpti_SassMetrics_Data> rows,
                                                     std::uint64_t warp_metric,
                                                     const FindFunction& find) {
    Places places(find);
    std::map<std::pair<CodeObjectId, std::uint64_t>, records::InstructionCount> by_place;
    for (const CUpti_SassMetrics_Data& row : rows) {
        const auto [metric, value] = *row.pInstanceValues;
        if (value == 0) continue;
        const std::optional<CodePlace> place =
            places.of(row.cubinCrc, row.functionName, row.pcOffset);
        if (!place) throw Error("their code was loaded before warpwave could see it");
        records::InstructionCount& count = by_place[{place->object, place->offset}];
        count.object = place->object;
        count.offset = place->offset;
        (metric == warp_metric ? count.executions : count.thread_executions) += value;
    }
    // Every kernel executes something, so this is how CUPTI fails beside a tracer of kernels.
    if (by_place.empty()) {
        throw Error("CUPTI counted none of their instructions; end any other profiler");
    }
    std::vector<records::InstructionCount> counts;
    counts.reserve(by_place.size());
    for (const auto& [place, count] : by_place) counts.push_back(count);
    return counts;
}

}  // namespace warpwave::cuda
