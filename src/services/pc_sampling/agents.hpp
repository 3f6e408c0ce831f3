#pragma once

#include <atomic>

#include "services/pc_sampling/source.hpp"

namespace warpwave::sampling {

// An agent that has a source. Never destroyed.
struct SampledAgent {
    enum class Demand : std::uint8_t { not_asked, opening, settled };

    const AgentId id;
    Source& source;
    SampledAgent* next = nullptr;

    std::atomic<bool> is_taken{false};  // set before there is a session
    std::atomic<Session*> session{nullptr};
    std::atomic<Demand> demand{Demand::not_asked};
};

// The list only grows, and needs no lock.
SampledAgent* first_agent();
SampledAgent* find_agent(AgentId id);

// Throws a Refusal.
SampledAgent& require_agent(AgentId id);

}  // namespace warpwave::sampling
