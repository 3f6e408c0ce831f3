// Gives the program intercept queues, and keeps the list of them.
#include <algorithm>
#include <map>

#include "backends/amd/agents.hpp"
#include "backends/amd/meter.hpp"
#include "backends/amd/queue.hpp"
#include "backends/amd/sampler.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

using runtime::Topic;

struct Queues {
    std::mutex mutex;
    std::map<const hsa_queue_t*, std::shared_ptr<Queue>> by_handle;

    // All who ask share an agent's one cooperative queue, which ROCr owns. An intercept queue would
    // delete it, so there is one for each agent, and it is never destroyed.
    std::mutex cooperative_mutex;
    std::map<std::uint64_t, hsa_queue_t*> cooperative_by_agent;
};

Queues& queues() { return immortal<Queues>(); }

// It cannot be done later, so any chance of a listener counts.
bool should_intercept() {
    const bool may_have_listener = runtime::may_be_wanted(Topic::kernels) ||
                                   runtime::may_be_wanted(Topic::scratch_memory) ||
                                   counters::Client::any_exists() || runtime::expects_listeners();
    return may_have_listener && !is_called_by_opencl();
}

void intercept(hsa_queue_t* handle, hsa_agent_t agent) {
    const auto queue = std::make_shared<Queue>(
        Destination{agent, agent_of(agent), runtime::new_queue_id()}, *handle);
    const auto pass_on = [](const void* packets, std::uint64_t count, std::uint64_t first_index,
                            void* data, later::PacketWriter* write) {
        static_cast<Queue*>(data)->pass_on({static_cast<const Packet*>(packets), count},
                                           first_index, write);
    };
    check(HSA_AMD(hsa_amd_profiling_set_profiler_enabled)(handle, 1), "time a queue's kernels");
    const WorkLock lock(queues().mutex);
    queues().by_handle[handle] = queue;
    check(HSA_LATER(hsa_amd_queue_intercept_register)(handle, pass_on, queue.get()),
          "intercept a queue");
}

// `create_with(function)` calls that function with the program's arguments.
hsa_status_t create_intercepted(hsa_agent_t agent, hsa_queue_t** handle, const auto& create_with) {
    const hsa_status_t status = create_with(HSA_LATER(hsa_amd_queue_intercept_create));
    if (status == HSA_STATUS_SUCCESS) {
        runtime::guarded([&] { intercept(*handle, agent); });
        return status;
    }
    const hsa_status_t plain_status = create_with(HSA_CORE(hsa_queue_create));
    if (plain_status == HSA_STATUS_SUCCESS) {
        runtime::guarded([status] { check(status, "create an intercept queue"); });
    }
    return plain_status;
}

hsa_status_t share_cooperative(hsa_agent_t agent, hsa_queue_t** handle, const auto& create_with) {
    const std::lock_guard lock(queues().cooperative_mutex);
    auto& by_agent = queues().cooperative_by_agent;
    if (const auto known = by_agent.find(agent.handle); known != by_agent.end()) {
        *handle = known->second;
        return HSA_STATUS_SUCCESS;
    }
    const hsa_status_t status = create_intercepted(agent, handle, create_with);
    if (status == HSA_STATUS_SUCCESS) runtime::guarded([&] { by_agent[agent.handle] = *handle; });
    return status;
}

bool is_shared_cooperative(const hsa_queue_t* handle) {
    const std::lock_guard lock(queues().cooperative_mutex);
    return std::ranges::any_of(queues().cooperative_by_agent,
                               [=](const auto& entry) { return entry.second == handle; });
}

hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                    void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* data,
                    uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t** handle) {
    const auto create_with = [&](auto function) {
        return function(agent, size, type, on_error, data, private_bytes, group_bytes, handle);
    };
    runtime::guarded([] { tell_meters(HsaStage::running); });
    bool is_wanted = false;
    runtime::guarded([&] { is_wanted = handle != nullptr && should_intercept(); });
    if (!is_wanted) return create_with(HSA_CORE(hsa_queue_create));
    runtime::guarded([agent] { prepare_sampling(agent, agent_of(agent)); });
    return type == HSA_QUEUE_TYPE_COOPERATIVE ? share_cooperative(agent, handle, create_with)
                                              : create_intercepted(agent, handle, create_with);
}

// It stays in the list while its scratch memory is freed.
hsa_status_t destroy(hsa_queue_t* handle) {
    if (is_shared_cooperative(handle)) return HSA_STATUS_SUCCESS;
    const std::shared_ptr<Queue> queue = find_queue(handle);
    const hsa_status_t status = HSA_CORE(hsa_queue_destroy)(handle);
    if (queue == nullptr || status != HSA_STATUS_SUCCESS) return status;
    runtime::guarded([&] { queue->abandon(); });
    // By now, another thread may have a new queue with the same handle.
    const WorkLock lock(queues().mutex);
    std::erase_if(queues().by_handle, [&](const auto& entry) { return entry.second == queue; });
    return status;
}

hsa_status_t enable_timing(hsa_queue_t* handle, int is_enabled) {
    return HSA_AMD(hsa_amd_profiling_set_profiler_enabled)(
        handle, find_queue(handle) != nullptr ? 1 : is_enabled);
}

template <auto add>
void hook_reservation() {
    add.hook([](const hsa_queue_t* handle, std::uint64_t count) {
        const std::shared_ptr<Queue> queue = find_queue(handle);
        if (queue == nullptr) return add(handle, count);
        return queue->reserve(count, [=] { return add(handle, count); });
    });
}

}  // namespace

std::shared_ptr<Queue> find_queue(const hsa_queue_t* handle) {
    const WorkLock lock(queues().mutex);
    const auto found = queues().by_handle.find(handle);
    return found != queues().by_handle.end() ? found->second : nullptr;
}

std::vector<std::shared_ptr<Queue>> all_queues() {
    const WorkLock lock(queues().mutex);
    std::vector<std::shared_ptr<Queue>> list;
    list.reserve(queues().by_handle.size());
    for (const auto& [handle, queue] : queues().by_handle) list.push_back(queue);
    return list;
}

void abandon_queues() {
    {
        const std::lock_guard lock(queues().cooperative_mutex);
        queues().cooperative_by_agent.clear();
    }
    for (const auto& queue : all_queues()) queue->abandon();
    const WorkLock lock(queues().mutex);
    queues().by_handle.clear();
}

void forget_queues_in_child() { std::construct_at(&queues()); }

void install_queue_hooks() {
    HSA_CORE(hsa_queue_create).hook(create);
    HSA_CORE(hsa_queue_destroy).hook(destroy);
    HSA_AMD(hsa_amd_profiling_set_profiler_enabled).hook(enable_timing);
    hook_reservation<HSA_CORE(hsa_queue_add_write_index_relaxed)>();
    hook_reservation<HSA_CORE(hsa_queue_add_write_index_scacquire)>();
    hook_reservation<HSA_CORE(hsa_queue_add_write_index_screlease)>();
    hook_reservation<HSA_CORE(hsa_queue_add_write_index_scacq_screl)>();
}

}  // namespace warpwave::amd
