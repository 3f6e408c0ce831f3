#include "analysis/memory_use.hpp"

#include <algorithm>

#include "analysis/in_order.hpp"

namespace warpwave::analysis {

void for_each_allocation(const Source& source,
                         const std::function<void(const records::MemoryAllocation&)>& visit) {
    struct Visitor final : OrderedVisitor {
        bool wants(records::EventKind kind) const override {
            return kind == records::MemoryAllocation::kind;
        }
        void on(const records::MemoryAllocation& allocation) override { (*visit)(allocation); }

        const std::function<void(const records::MemoryAllocation&)>* visit = nullptr;
    } visitor;
    visitor.visit = &visit;
    visit_in_order(source, visitor);
}

MemoryUse::MemoryUse(const Source& source) {
    if (source.window.start_ns == 0) return;
    Source earlier = source;
    earlier.window = {0, source.window.start_ns - 1, true};
    for_each_allocation(earlier, [this](const auto& allocation) { add(allocation); });
    for (auto& [agent, use] : agents_) use.peak_bytes = use.bytes;
}

AgentId MemoryUse::add(const records::MemoryAllocation& event) {
    using Operation = records::AllocationOperation;
    if (event.operation == Operation::allocate || event.operation == Operation::vmem_allocate) {
        release(event.address);  // its free may have fallen into a pause
        live_[event.address] = {event.agent, event.size_bytes};
        Use& use = agents_[event.agent];
        use.peak_bytes = std::max(use.peak_bytes, use.bytes += event.size_bytes);
        return event.agent;
    }
    return release(event.address);
}

AgentId MemoryUse::release(std::uint64_t address) {
    const auto freed = live_.extract(address);
    if (freed.empty()) return AgentId::none;
    const auto [agent, size_bytes] = freed.mapped();
    agents_[agent].bytes -= size_bytes;
    return agent;
}

}  // namespace warpwave::analysis
