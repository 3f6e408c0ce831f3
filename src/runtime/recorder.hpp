#pragma once

#include <string>

#include "records/counting.hpp"
#include "runtime/context.hpp"

// The recorder is the subscriber that appends every record to this process's stream.
namespace warpwave::runtime {

bool collector_is_alive(const std::string& run_folder);

Subscriber& start_recorder(const std::string& run_folder);

// For what the command counts, which has no other audience. The recorder must have been started.
void record(const records::CountedDispatch& dispatch) noexcept;
void record(const records::CounterSample& sample) noexcept;
void record(const records::CounterValue& value) noexcept;
void record(const records::PcSample& sample) noexcept;
void record(const records::ProbedDispatch& dispatch) noexcept;
void record(const records::InstructionCount& count) noexcept;
void record(const records::Definition& definition) noexcept;
void count_loss(records::EventKind kind, records::LossCause cause, std::int64_t change) noexcept;
void tally(records::Tally tally) noexcept;

// Forgets the parent's stream. The child opens its own when it first has something to record.
void restart_recorder_in_child();

}  // namespace warpwave::runtime
