#pragma once

#include "cli/plan/profile_command.hpp"

// What the flags mean that say what is recorded, when and where. Functions throw a UsageError.
namespace warpwave::cli {

// Whether it is on, and not only through an aggregate.
bool is_asked_for(const options::Values& given, std::string_view name);

// Expands the aggregates in command.options. By default, nothing is traced with counters, and only
// kernels if those are inspected: the settings must already say so.
void resolve_tracing(ProfileCommand& command);

std::vector<records::CollectionPeriod> read_periods(const options::Values& given);

records::RankChoice read_ranks(const options::Values& given);

collector::Injections read_injections(const options::Values& given);

}  // namespace warpwave::cli
