#include "backends/amd/replayer.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "backends/amd/agents.hpp"
#include "backends/amd/code_objects.hpp"
#include "backends/amd/copies.hpp"
#include "backends/amd/own_queue.hpp"
#include "backends/amd/queue.hpp"
#include "base/immortal.hpp"
#include "base/pages.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {

// Where an agent's further passes run.
struct Replayer::Stage {
    explicit Stage(hsa_agent_t agent) : queue(std::make_unique<OwnQueue>(agent)), runs(agent) {}
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage() {
        queue.reset();
        runs.abandon();
    }

    // Copy engines go past the caches, which kernels need not have written back.
    void write_back_caches() { queue->run(barrier_packet({})); }

    std::unique_ptr<OwnQueue> queue;
    HeldRuns runs;
};

namespace {

struct Stages {
    std::mutex mutex;
    std::map<std::uint64_t, std::shared_ptr<Replayer::Stage>> by_agent;
};

Stages& stages() { return immortal<Stages>(); }

std::shared_ptr<Replayer::Stage> stage_of(hsa_agent_t agent) {
    const std::lock_guard lock(stages().mutex);
    auto& stage = stages().by_agent[agent.handle];
    if (stage == nullptr) stage = std::make_shared<Replayer::Stage>(agent);
    return stage;
}

// Its type is unknown if it is no memory of HSA's.
hsa_amd_pointer_info_t memory_at(void* address) {
    hsa_amd_pointer_info_t memory{.size = sizeof memory};
    HSA_AMD(hsa_amd_pointer_info)(address, &memory, nullptr, nullptr, nullptr);
    return memory;
}

// Any of these words may be a pointer. A program need not allocate the hidden arguments.
std::span<void* const> argument_words(const Packet& kernel) {
    const hsa_amd_pointer_info_t memory = memory_at(kernel.kernarg_address);
    if (memory.type != HSA_EXT_POINTER_TYPE_HSA) return {};
    const auto offset = static_cast<std::size_t>(static_cast<char*>(kernel.kernarg_address) -
                                                 static_cast<char*>(memory.agentBaseAddress));
    const std::size_t size_bytes =
        std::min(argument_bytes_of(kernel.kernel_object), memory.sizeInBytes - offset);
    return {static_cast<void* const*>(kernel.kernarg_address), size_bytes / sizeof(void*)};
}

// With XNACK, a kernel can use all that the process has mapped.
bool is_reachable_pageable(void* address) {
    if (!query<bool>(HSA_CORE(hsa_system_get_info),
                     HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT)) {
        return false;
    }
    return is_mapped(reinterpret_cast<std::uintptr_t>(address));
}

void check_arguments(const Packet& kernel, AgentId agent) {
    for (void* const word : argument_words(kernel)) {
        const hsa_amd_pointer_info_t memory = memory_at(word);
        const bool is_locked = memory.type == HSA_EXT_POINTER_TYPE_LOCKED;
        if (memory.type != HSA_EXT_POINTER_TYPE_HSA && !is_locked) {
            if (is_reachable_pageable(word)) throw Error("they are given pageable host memory");
            continue;
        }
        const AgentId owner = is_locked ? AgentId::host : agent_of(memory.agentOwner);
        if (owner == agent) continue;
        if (owner != AgentId::host) throw Error("they are given memory of another GPU");
        counters::check_host_memory_may_be_left();
    }
}

}  // namespace

Replayer::Replayer(const Packet& kernel, Track& track, const char* obstacle)
    : kernel_(with_system_fences(kernel)), track_(track), obstacle_(obstacle) {
    kernel_.completion_signal = {};
}

// Other GPUs may be writing to this one's memory.
bool Replayer::is_all_idle() const {
    collect_finished_work(Look::thorough);
    return !track_.waits.any_is_pending() && !has_copy_in_flight() &&
           std::ranges::none_of(all_queues(), &Queue::has_dispatch_in_flight);
}

void Replayer::prepare() {
    if (obstacle_ != nullptr) throw Error(obstacle_);
    require_restorable_memory(track_.destination.agent);
    check_arguments(kernel_, track_.destination.agent);
}

void Replayer::save() {
    if (!runtime::wait_until([this] { return is_all_idle(); })) {
        throw Error(
            "the work before them did not finish within the stall limit; it may wait for the "
            "program");
    }
    stage_ = stage_of(track_.destination.hsa_agent);
    stage_->write_back_caches();
    snapshot_ = std::make_unique<Snapshot>(track_.destination.agent, track_.destination.hsa_agent);
}

void Replayer::run_first(const Packet& kernel, const std::shared_ptr<counters::Job>& job,
                         hsa_signal_t gate, std::vector<Packet>& packets) {
    ending_ = std::shared_ptr<const void>(this, [gate](const void*) { open_gate(gate); });
    latest_run_ = track_.held_runs.append(kernel, job, ending_, packets);
}

bool Replayer::await_run() {
    return runtime::wait_until([this] {
        collect_finished_work();
        return latest_run_.expired();
    });
}

void Replayer::restore() {
    stage_->write_back_caches();
    snapshot_->restore();
}

void Replayer::run_again(const std::shared_ptr<counters::Job>& job) {
    std::vector<Packet> packets;
    latest_run_ = stage_->runs.append(kernel_, job, ending_, packets);
    stage_->queue->submit(packets);
}

void close_replay_queues() {
    const std::lock_guard lock(stages().mutex);
    stages().by_agent.clear();
}

void forget_replay_queues_in_child() { std::construct_at(&stages()); }

}  // namespace warpwave::amd
