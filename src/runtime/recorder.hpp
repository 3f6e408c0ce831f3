#pragma once

#include <string>

#include "records/counting.hpp"
#include "runtime/context.hpp"

// The recorder is the subscriber that appends every record to this process's stream.
namespace warpwave::runtime {

// A forked child opens its stream when it first has something to record, and any other at once.
Subscriber& start_recorder(const std::string& run_folder);

// The rest needs a recorder that has been started.

// For what the command counts, which has no other audience.
void record(const records::CountedDispatch& dispatch) noexcept;
void record(const records::CounterSample& sample) noexcept;
void record(const records::CounterValue& value) noexcept;
void record(const records::PcSample& sample) noexcept;
void record(const records::ProbedDispatch& dispatch) noexcept;
void record(const records::InstructionCount& count) noexcept;
void record(const records::Definition& definition) noexcept;
void count_loss(records::EventKind kind, records::LossCause cause, std::int64_t count) noexcept;
void tally(records::Tally tally) noexcept;

// They count as unfinished until a negative change takes them back.
void expect_records(records::EventKind kind, std::int64_t change) noexcept;

// For the name of a kernel in flight. False if there is no room for it.
bool post_launch(DispatchId dispatch, KernelId kernel, TextId name,
                 std::uint64_t submitted_ns) noexcept;
void take_down_launch(DispatchId dispatch) noexcept;

// For a process that collectors attach to. Between them definitions are not written, and each gets
// all of them anew.
void part_from_collector();
void meet_new_collector();

// These three need none.
bool has_stream();
void acknowledge_order(std::uint32_t serial);
void restart_recorder_in_child();

}  // namespace warpwave::runtime
