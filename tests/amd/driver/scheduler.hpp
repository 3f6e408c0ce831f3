#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "queue.hpp"

namespace stand_in {

// Runs the queues of all GPUs in turn, on one thread that never ends.
class Scheduler {
  public:
    Scheduler(Memory& memory, Events& events) : memory_(memory), events_(events) {}

    void create_queue(kfd_ioctl_create_queue_args& request, size_t gpu_index);
    void destroy_queue(uint32_t id);
    void sample(std::span<const Wave> waves);

  private:
    [[noreturn]] void run();
    bool advance_queues();

    Memory& memory_;
    Events& events_;
    std::once_flag started_;
    std::mutex mutex_;
    std::map<uint32_t, std::unique_ptr<Queue>> queues_;
};

}  // namespace stand_in
