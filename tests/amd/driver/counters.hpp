#pragma once

#include <hsa/hsa.h>

#include <mutex>
#include <vector>

#include "counter_commands.hpp"
#include "memory.hpp"

namespace stand_in {

// A GPU's one set of counter registers. They count by these rules, where a kernel's workgroups go
// to the shader engines in turn:
//
//     SQ, event 4    the engine's waves, as a kernel starts; all others count as it ends
//     SQ             the engine's waves * the event; accumulated, * 25 (low) or * 100 (high)
//     TA             the engine's waves * the event * (instance + 1)
//     TCC            the kernel's work-items * the event * (instance + 1)
//     GRBM           1,000
//
// As on hardware, SQ and TA see only the queues that have counting turned on.
class Counters {
  public:
    enum class Moment { start, end };

    // Does nothing with a buffer of real PM4. Gives whether it has turned on the queue's counting.
    bool execute(Memory& memory, uint64_t address);

    void count(const hsa_kernel_dispatch_packet_t& kernel, Moment moment, bool is_queue_counted);

    // AMDKFD_IOC_PROFILER. Returns zero or an errno.
    static int control(unsigned request_number, uint32_t* arguments);

    bool is_running();

  private:
    struct Register {
        Selection selection;
        uint64_t value = 0;
    };

    std::mutex mutex_;
    std::vector<Register> registers_;
    bool is_running_ = false;
    bool is_locked_ = false;
    bool counts_all_queues_ = false;
};

Counters& counters_of(uint32_t gpu_id);

}  // namespace stand_in
