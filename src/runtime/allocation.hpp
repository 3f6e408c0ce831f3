#pragma once

#include <cstdint>

#include "runtime/call.hpp"

namespace warpwave::runtime {

// An allocation or free: construct it before the runtime's own call, and report if that succeeds.
class Allocation {
  public:
    struct Change {
        records::AllocationOperation operation{};
        std::uint64_t address = 0;
        AgentId agent = AgentId::none;
        std::uint64_t size_bytes = 0;
    };

    // Observers hear of it only when it is reported.
    Allocation();

    // If anyone observes it, `expect()` is asked for the Change, and they are told now.
    explicit Allocation(const auto& expect) : Allocation() {
        if (is_wanted() && audience_->has_observers) enter(expect());
    }

    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    ~Allocation();

    bool is_wanted() const { return audience_ != nullptr; }

    // May be repeated, for a call that frees several.
    void report(const Change& change);

  private:
    void enter(const Change& change);
    void leave(const records::MemoryAllocation& event);

    const Audience* audience_;
    std::uint64_t start_ns_;
    std::optional<SharedId> id_;  // between enter and leave
    records::MemoryAllocation expected_;
    Notes notes_;
};

}  // namespace warpwave::runtime
