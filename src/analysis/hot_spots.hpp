#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "records/code.hpp"

// Where the samples or the executions of a trace are, by function, line and instruction.
namespace warpwave::analysis {

// Samples or executions.
struct Weight {
    std::uint64_t count = 0;
    std::map<std::string, std::uint64_t> stalls;  // the samples that have a reason, by its name

    void add(const Weight& other) {
        count += other.count;
        for (const auto& [reason, samples] : other.stalls) stalls[reason] += samples;
    }
};

// Files of one name differ if their texts do.
struct SourceFile {
    std::string name;
    std::optional<std::string> text;      // if the trace has it
    std::vector<std::string_view> lines;  // of the text

    std::string_view line(std::uint32_t number) const {
        return number - 1 < lines.size() ? lines[number - 1] : "";
    }
};

struct HotInstruction {
    records::Code::Format format{};
    CodeObjectId object{};
    std::uint64_t offset = 0;  // in its function, if the start of that is known
    std::string text;
    Weight weight;
};

struct HotLine {
    std::shared_ptr<const SourceFile> source;  // null for the instructions that have no line
    std::uint32_t number = 0;
    Weight weight;
    std::vector<HotInstruction> instructions;  // by object and offset
};

// Those of one name are one, whichever code objects hold them.
struct HotFunction {
    std::string name;
    Weight weight;
    std::vector<HotLine> lines;  // by file and number; the one without a line is last
};

// Weights that can be compared: all executions, or the samples of agents that are sampled alike.
struct HotSpots {
    std::optional<records::Sampling> sampling;  // of the first such agent
    std::uint64_t total = 0;
    std::vector<HotFunction> functions;  // the hottest first
};

}  // namespace warpwave::analysis
