#pragma once

#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backends/cuda/cubin.hpp"
#include "backends/cuda/pc_collector.hpp"

// Turns what CUPTI says of single instructions into records. It names one by a checksum of its
// cubin, its function and an offset into that.
namespace warpwave::cuda {

using FindFunction = std::function<std::optional<CodePlace>(std::uint32_t, std::string_view)>;

class SampleDecoder {
  public:
    explicit SampleDecoder(FindFunction find) : find_(std::move(find)) {}

    // For each of the device's metrics. False if it is no stall reason, or repeats one.
    bool add_reason(std::uint32_t index, std::string_view metric);

    void decode(const CUpti_PCSamplingData& data, Harvest& harvest) const;

  private:
    FindFunction find_;
    std::map<std::uint32_t, records::PcSample> reasons_;  // each with only its stall filled in
};

// CUPTI has a row for each instruction and metric. All that are not of `warp_metric` count threads.
// Throws an Error rather than give counts that are incomplete.
std::vector<records::InstructionCount> decode_counts(std::span<const CUpti_SassMetrics_Data> rows,
                                                     std::uint64_t warp_metric,
                                                     const FindFunction& find);

}  // namespace warpwave::cuda
