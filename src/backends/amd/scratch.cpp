// ROCr 6.1 and later report, on the thread that does it, the start and end of each change to a
// queue's scratch memory.
#include <optional>

#include "backends/amd/queue.hpp"
#include "runtime/runtime.hpp"
#include "runtime/scratch.hpp"

namespace warpwave::amd {
namespace {

using records::ScratchOperation;

// The longest of the structs of hsa_amd_tool.h. The others are cut short.
struct Event {
    std::uint32_t kind;
    const hsa_queue_t* queue;
    std::uint32_t flags;
    std::uint64_t packet_index;  // of an allocation
    std::size_t size_bytes;      // at the end of an allocation, like the next
    std::size_t wave_slots;
};
using Callback = hsa_status_t(const Event*);

// A start and an end for each operation, in their order.
constexpr std::size_t callback_count = 6;
std::array<Callback*, callback_count> others_callbacks{};

// A free may come inside an allocation.
thread_local std::array<runtime::ScratchChange*, callback_count / 2> changes_under_way{};

void begin(ScratchOperation operation, const Event& event) {
    const std::shared_ptr<Queue> queue = find_queue(event.queue);
    runtime::ScratchChange*& change = changes_under_way[number(operation) - 1];
    delete std::exchange(change, nullptr);
    if (queue == nullptr) return;  // one of the runtime's own
    change = new runtime::ScratchChange(
        {.event = {.agent = queue->destination().agent,
                   .queue = queue->destination().queue,
                   .operation = operation,
                   .flags = event.flags},
         .packet_index = operation == ScratchOperation::allocate ? event.packet_index : 0});
}

void end(ScratchOperation operation, const Event& event) {
    const std::unique_ptr<runtime::ScratchChange> change(
        std::exchange(changes_under_way[number(operation) - 1], nullptr));
    if (change == nullptr) return;
    const bool has_size = operation == ScratchOperation::allocate;
    change->end(event.flags, has_size ? event.size_bytes : 0, has_size ? event.wave_slots : 0);
}

template <std::size_t index>
hsa_status_t report(const Event* event) {
    constexpr auto operation = static_cast<ScratchOperation>(index / 2 + 1);
    runtime::guarded([event] { (index % 2 == 0 ? begin : end)(operation, *event); });
    return others_callbacks[index] != nullptr ? others_callbacks[index](event) : HSA_STATUS_SUCCESS;
}

}  // namespace

void install_scratch_callbacks(std::span<void*> entries) {
    constexpr std::array ours{report<0>, report<1>, report<2>, report<3>, report<4>, report<5>};
    if (entries.size() < callback_count) return;
    for (std::size_t index = 0; index < callback_count; ++index) {
        auto* const other = reinterpret_cast<Callback*>(entries[index]);
        if (other != ours[index]) others_callbacks[index] = other;
        entries[index] = reinterpret_cast<void*>(ours[index]);
    }
}

}  // namespace warpwave::amd
