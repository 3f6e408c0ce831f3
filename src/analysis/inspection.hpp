#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "analysis/hot_spots.hpp"
#include "analysis/statistics.hpp"
#include "trace/reader.hpp"

namespace warpwave::analysis {

// What was seen inside the kernels of one trace.
struct InspectionProfile {
    struct Agent {
        Statistics kernels;
        std::uint64_t samples = 0;
        std::uint64_t invalid_samples = 0;  // besides those
    };

    std::map<AgentId, Agent> agents;
    std::vector<HotSpots> hot_spots;
    std::set<records::Code::Format> formats_without_lines;  // mostly built without them
    std::vector<std::string> missing_tools;                 // as sentences
    std::uint64_t probed_dispatches = 0;
    std::uint64_t counted_dispatches = 0;  // those with instruction counts
    std::uint64_t thread_traces = 0;
    std::uint64_t thread_trace_bytes = 0;
    std::uint64_t missing_counts = 0;  // that their dispatches announce
    std::uint64_t event_count = 0;
};

// Its memory grows with the instructions that are hit, and not with the samples.
class InspectionProfiler {
  public:
    void add(const records::KernelDispatch& dispatch);
    void add(const records::PcSample& sample);
    void add(const records::ProbedDispatch& dispatch);
    void add(const records::InstructionCount& count);

    // The reader must be at its end. Instructions that the trace lacks are looked up, if they can
    // be.
    InspectionProfile finish(trace::Reader& reader);

    struct Key {
        CodeObjectId object{};
        std::uint64_t offset = 0;
        AgentId agent{};
        TextId stall{};
        unsigned stall_reason = 0;
        bool is_sample = false;

        bool operator==(const Key&) const = default;
    };

  private:
    struct Hash {
        std::size_t operator()(const Key& key) const noexcept;
    };

    std::unordered_map<Key, std::uint64_t, Hash> weights_;
    std::uint64_t announced_counts_ = 0;
    std::uint64_t present_counts_ = 0;
    InspectionProfile profile_;
};

}  // namespace warpwave::analysis
