// A double of the second interface of AMD's aqlprofile, whose commands the stand-in executes. Like
// the real one, it leaves packets' headers unset, lists instances before shader engines, hides the
// counter that an accumulation sums up, and is of no use once its destructors have run. As in older
// versions, its samples' coordinates clash.
#include <hsa/hsa.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include "amd/driver/counter_commands.hpp"

using namespace stand_in;

namespace {

struct Event {
    uint32_t instance;
    uint32_t number;
    uint32_t accumulation;
    Block block;

    bool operator==(const Event&) const = default;
};

struct AgentInfo {
    const char* architecture;
    uint32_t dies, engines, units, arrays;
};

struct Profile {
    uint64_t agent;
    const Event* events;
    uint32_t count;
};

struct BlockQuery {
    const char* name;
    Block id;
    uint32_t instances;
};

struct BlockInfo {
    std::string_view name;
    Block id;
    uint32_t instances;
    uint32_t engines;
    uint32_t counters;
};
constexpr std::array<BlockInfo, 4> blocks{{{"GRBM", Block::grbm, 1, 1, 2},
                                           {"SQ", Block::sq, 1, shader_engines, 8},
                                           {"TA", Block::ta, 3, shader_engines, 2},
                                           {"TCC", Block::tcc, 4, 1, 4}}};

const BlockInfo& info_of(Block id) { return *std::ranges::find(blocks, id, &BlockInfo::id); }

struct Register {
    Event event;
    uint32_t engine;
    bool is_hidden;
};

struct Made {
    std::vector<Register> registers;
    void* output;
    void* commands;
    void (*free)(void* memory, void* data);
    void* data;
};

bool is_destroyed = false;

struct State {
    ~State() { is_destroyed = true; }

    std::mutex mutex;
    std::map<uint64_t, Made> made;
    uint64_t last_handle = 0;
} the_state;

State& state() {
    if (is_destroyed) std::abort();
    return the_state;
}

// Empty if a block has too few.
std::vector<Register> registers_for(const Profile& profile) {
    const std::vector events(profile.events, profile.events + profile.count);
    std::vector<Register> registers;
    std::map<std::pair<Block, uint32_t>, uint32_t> used;
    bool fits = true;
    const auto add = [&](const Event& event, bool is_hidden) {
        const BlockInfo& block = info_of(event.block);
        fits &= ++used[{event.block, event.instance}] <= block.counters;
        for (uint32_t engine = 0; engine < block.engines; ++engine) {
            registers.push_back({event, engine, is_hidden});
        }
    };
    // The order of the results is not that of the request.
    for (auto event = events.rbegin(); event != events.rend(); ++event) {
        const Event plain{event->instance, event->number, 0, event->block};
        if (std::ranges::count(events, plain) == 0) add(plain, true);
        add(*event, false);
    }
    return fits ? registers : std::vector<Register>();
}

}  // namespace

extern "C" {

hsa_status_t aqlprofile_register_agent(uint64_t* agent, const AgentInfo* info) {
    *agent = 1;
    const bool is_stand_ins =
        info->dies == 1 && info->engines == shader_engines && info->units == 8 && info->arrays == 1;
    return is_stand_ins ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

hsa_status_t aqlprofile_get_pmc_info(const Profile* profile, int attribute, void* answer) {
    if (attribute == 4) {
        *static_cast<uint32_t*>(answer) = info_of(profile->events->block).counters;
        return HSA_STATUS_SUCCESS;
    }
    auto& query = *static_cast<BlockQuery*>(answer);
    const auto* const block = std::ranges::find(blocks, query.name, &BlockInfo::name);
    if (attribute != 5 || block == blocks.end()) return HSA_STATUS_ERROR;
    query.id = block->id;
    query.instances = block->instances;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t aqlprofile_iterate_event_coord(uint64_t /*agent*/, Event event, uint64_t sample,
                                            hsa_status_t (*visit)(int, int, int, int, const char*,
                                                                  void*),
                                            void* data) {
    const BlockInfo& block = info_of(event.block);
    const auto engines = static_cast<int>(block.engines);
    const auto index = static_cast<int>(sample + event.instance);
    visit(0, 5, static_cast<int>(block.instances), index / engines, "INSTANCE", data);
    if (engines > 1) visit(1, 2, engines, index % engines, "SE", data);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t aqlprofile_pmc_create_packets(
    uint64_t* handle, hsa_kernel_dispatch_packet_t* packets, Profile profile,
    hsa_status_t (*allocate)(void**, uint64_t, uint32_t, void*), void (*free)(void*, void*),
    hsa_status_t (*copy)(void*, const void*, size_t, void*), void* data) {
    using Action = CounterCommand::Action;
    constexpr uint32_t uncached = 3 | 2 << 2;
    constexpr uint32_t noncoherent = 3 | 4 << 2;
    Made made{registers_for(profile), nullptr, nullptr, free, data};
    const size_t count = made.registers.size();
    const size_t part_bytes =
        (sizeof(CounterCommand) + count * sizeof(Selection) + 255) / 256 * 256;
    if (count == 0 || allocate(&made.output, count * 8 + 8, uncached, data) != HSA_STATUS_SUCCESS ||
        allocate(&made.commands, 3 * part_bytes, noncoherent, data) != HSA_STATUS_SUCCESS) {
        return HSA_STATUS_ERROR;
    }
    std::vector<Selection> selections;
    selections.reserve(count);
    for (const auto& [event, engine, is_hidden] : made.registers) {
        selections.push_back(
            {event.block, event.instance, engine, event.number, event.accumulation});
    }
    auto* part = static_cast<char*>(made.commands);
    for (const Action action : {Action::start, Action::stop, Action::read}) {
        const CounterCommand command{.action = action,
                                     .register_count = count,
                                     .output_address = reinterpret_cast<uint64_t>(made.output)};
        copy(part, &command, sizeof command, data);
        copy(part + sizeof command, selections.data(), count * sizeof(Selection), data);
        const CommandPacket packet{0xffff, CommandPacket::own_format, 0,
                                   reinterpret_cast<uint64_t>(part)};
        packets->completion_signal.handle = 1;
        std::memcpy(packets++, &packet, sizeof packet);
        part += part_bytes;
    }
    const std::lock_guard lock(state().mutex);
    *handle = ++state().last_handle;
    state().made[*handle] = made;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t aqlprofile_pmc_iterate_data(uint64_t handle,
                                         hsa_status_t (*visit)(Event, uint64_t, uint64_t, void*),
                                         void* data) {
    const std::lock_guard lock(state().mutex);
    const Made& made = state().made.at(handle);
    const auto* value = static_cast<const uint64_t*>(made.output);
    for (const auto& [event, engine, is_hidden] : made.registers) {
        if (!is_hidden) visit(event, engine, *value, data);
        ++value;
    }
    return HSA_STATUS_SUCCESS;
}

void aqlprofile_pmc_delete_packets(uint64_t handle) {
    const std::lock_guard lock(state().mutex);
    const auto entry = state().made.extract(handle);
    if (entry.empty()) return;
    const Made& made = entry.mapped();
    made.free(made.output, made.data);
    made.free(made.commands, made.data);
}

}  // extern "C"
