#include "backends/cuda/claim.hpp"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/immortal.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::cuda {
namespace {

struct Holder {
    Facility facility{};
    std::function<void()> give_way;
};

struct Holders {
    std::mutex mutex;
    std::map<AgentId, Holder> by_agent;
};

std::string purpose_of(Facility facility) {
    switch (facility) {
        case Facility::range_profiler:
            return "dispatch counting";
        case Facility::pm_sampling:
            return "device counting or SPM";
        case Facility::pc_sampling:
            return "PC sampling";
        case Facility::sass_metrics:
            return "instruction counting";
    }
    return "";
}

}  // namespace

Claim::Claim(AgentId agent, Facility facility, std::function<void()> give_way) : agent_(agent) {
    auto& [mutex, holders] = immortal<Holders>();
    std::unique_lock lock(mutex);
    if (const auto held = holders.find(agent); held != holders.end() && held->second.give_way) {
        const std::function<void()> ask_to_leave = held->second.give_way;
        lock.unlock();
        ask_to_leave();
        lock.lock();
    }
    const auto [holder, is_ours] = holders.emplace(agent, Holder{facility, std::move(give_way)});
    if (is_ours) return;
    throw counters::Refusal(
        counters::Refusal::Cause::busy,
        purpose_of(facility) + " cannot start: the GPU's counters are in use for " +
            purpose_of(holder->second.facility) + "; stop that first, or use separate runs");
}

Claim::~Claim() {
    auto& [mutex, holders] = immortal<Holders>();
    const std::lock_guard lock(mutex);
    holders.erase(agent_);
}

}  // namespace warpwave::cuda
