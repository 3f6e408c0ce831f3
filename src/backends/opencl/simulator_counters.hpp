#pragma once

#include "backends/oclgrind/plugin.hpp"
#include "services/catalogue/source.hpp"

// Oclgrind's counters, as names for the totals of a run.
namespace warpwave::opencl {

std::vector<counters::NativeCounter> simulated_counters();

counters::DefinitionText portable_simulated_counters();

// Throws a Refusal if one of them is unknown.
counters::Reading reading_of(std::span<const counters::Event> events,
                             const simulation::Totals& totals);

}  // namespace warpwave::opencl
