#pragma once

#include <vector>

#include "services/counting/client.hpp"

namespace warpwave::counters::command {

// The requests for one kernel, whose findings go to the recorder's stream as one result. That
// counts as lost until then. There is no trace if `trace_bytes` is 0.
std::vector<Request> recorded_probes(std::size_t trace_bytes, bool counts_instructions);

}  // namespace warpwave::counters::command
