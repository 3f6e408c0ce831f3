#include "scheduler.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "support.hpp"

namespace stand_in {

void Scheduler::create_queue(kfd_ioctl_create_queue_args& request, size_t gpu_index) {
    std::call_once(started_, [this] { std::thread([this] { run(); }).detach(); });
    const std::lock_guard lock(mutex_);
    request.queue_id = 0;
    while (queues_.contains(request.queue_id)) ++request.queue_id;
    request.doorbell_offset = Memory::doorbell_offset(gpu_index, request.queue_id);
    store(memory_.doorbell(request.doorbell_offset), silent_doorbell);
    const bool is_aql = request.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
    queues_[request.queue_id] =
        (is_aql ? make_aql_queue : make_sdma_queue)(memory_, events_, request);
}

void Scheduler::destroy_queue(uint32_t id) {
    const std::lock_guard lock(mutex_);
    queues_.erase(id);
}

void Scheduler::sample(std::span<const Wave> waves) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, queue] : queues_) queue->sample(waves);
}

// A doorbell is plain memory, so it has to be polled: the longer all is quiet, the less often.
void Scheduler::run() {
    using std::chrono::microseconds;
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_sigmask(SIG_BLOCK, &every_signal, nullptr);
    pthread_setname_np(pthread_self(), "kfd_stand_in");
    for (microseconds pause{};;) {
        if (advance_queues()) {
            pause = {};
        } else {
            pause = std::min(pause + microseconds(5), microseconds(1000));
            std::this_thread::sleep_for(pause);
        }
    }
}

bool Scheduler::advance_queues() {
    const std::lock_guard lock(mutex_);
    bool has_advanced = false;
    for (const auto& [id, queue] : queues_) has_advanced |= queue->advance();
    return has_advanced;
}

}  // namespace stand_in
