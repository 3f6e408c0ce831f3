#include "export/perfetto/flows.hpp"

namespace warpwave::exports::perfetto {
namespace {

constexpr std::size_t recent_count = 1 << 16;
constexpr std::size_t most_branching_calls = 1'000'000;
constexpr std::uint32_t most_branches = 100'000;

}  // namespace

// The first process's first branch is the correlation id itself. The large odd factors put all
// others far apart.
std::uint64_t Flows::id_of(CorrelationId correlation, std::uint64_t branch) const {
    return number(correlation) + process_index_ * 0x9e37'79b9'7f4a'7c15 +
           branch * 0xc2b2'ae3d'27d4'eb4f;
}

void Flows::add_to_work(Event& event, CorrelationId correlation) {
    if (correlation == CorrelationId::none) return;
    recent_.resize(recent_count);
    CorrelationId& recent = recent_[number(correlation) % recent_count];
    std::uint32_t branch = 0;
    if (recent == correlation && further_branches_.size() < most_branching_calls) {
        std::uint32_t& count = further_branches_[correlation];
        if (count < most_branches) branch = ++count;
    }
    recent = correlation;
    event.flow(id_of(correlation, branch));
}

void Flows::add_to_call(Event& event, CorrelationId correlation) const {
    if (correlation == CorrelationId::none) return;
    const auto found = further_branches_.find(correlation);
    const std::uint32_t last = found != further_branches_.end() ? found->second : 0;
    for (std::uint32_t branch = 0; branch <= last; ++branch) event.flow(id_of(correlation, branch));
}

}  // namespace warpwave::exports::perfetto
