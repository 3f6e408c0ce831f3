#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "records/definitions.hpp"
#include "trace/instructions.hpp"

namespace warpwave::trace {

// The definitions of a trace, by id. Attached files are left in the trace.
struct Catalog {
    void add(records::Definition definition);

    // These give a placeholder for an id that was never defined.
    const records::Kernel& kernel(KernelId id) const;
    const std::string& operation_name(records::Api api, std::uint16_t id) const;
    const std::string& text(TextId id) const;
    const records::Counter& counter(AgentId agent, CounterId id) const;

    // Empty if the program gave it none.
    std::string_view thread_name(ThreadId id) const;

    bool has_device() const;

    records::Process process;
    records::Origin origin;
    std::vector<records::ClockPair> clock_pairs;
    std::map<AgentId, records::Agent> agents;
    std::map<CodeObjectId, records::LoadedObject> loaded_objects;
    std::unordered_map<KernelId, records::KernelSymbol> symbols;
    std::unordered_map<KernelId, records::Kernel> kernels;
    std::map<std::pair<records::Api, std::uint16_t>, std::string> operation_names;
    std::unordered_map<TextId, std::string> texts;
    std::map<ThreadId, std::string> thread_names;
    std::map<std::pair<AgentId, CounterId>, records::Counter> counters;
    std::map<AgentId, records::Sampling> samplings;
    std::map<CodeObjectId, records::Code> codes;
    std::map<CodeObjectId, Resolution> resolutions;
    InstructionTable instructions;
    std::vector<records::Notice> notices;
    std::vector<records::Loss> losses;
    std::vector<records::Switching> switchings;
    std::vector<records::Pause> pauses;
    std::unordered_map<FrameId, records::Frame> frames;
    std::unordered_map<StackId, records::Stack> stacks;
    std::optional<records::Accounts> accounts;
    records::InProgress in_progress;
    std::optional<records::Ending> ending;
};

}  // namespace warpwave::trace
