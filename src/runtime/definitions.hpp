#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "records/definitions.hpp"

// How back ends tell every context, active or not, what their ids stand for.
namespace warpwave::runtime {

// Longer kernel names are cut to this length.
constexpr std::size_t max_kernel_name_bytes = 500'000;

// Likewise the messages of markers.
constexpr std::size_t max_text_bytes = 4096;

// A call is published only once its operation is defined. The id must be below max_operations.
void define_operation(const records::Operation& operation);

// Fills in the id. A device that is known through another API keeps the id it has, and of the two
// descriptions that of AMD's driver is kept, or else the first.
AgentId define_agent(records::Agent agent);

// Replaces the description of the agent that has this id.
void redefine_agent(const records::Agent& agent);

// In the order of their ids. The first is the host.
std::vector<records::Agent> defined_agents();

// For messages: its number, as the command shows it, and its product.
std::string name_of_agent(AgentId agent);

// Fills in the id. Kernels that are alike in every field share one.
KernelId define_kernel(records::Kernel kernel);

// Unlike other definitions, a text is not repeated for later subscribers or in a forked child.
TextId define_text(std::string_view text);

// Changes when the ids of the texts so far should no longer be given to new records.
extern std::atomic<std::uint32_t> text_epoch;

void name_thread(ThreadId thread, std::string_view name);

// For those that the command records.
void define_counter(const records::Counter& counter);

QueueId new_queue_id();

// Each text is passed on once. With no subscriber to store it, a warning is printed.
void notify(records::Notice::Level level, const std::string& text);

inline void warn(const std::string& text) { notify(records::Notice::Level::warning, text); }

}  // namespace warpwave::runtime
