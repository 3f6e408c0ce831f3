#pragma once

#include <unistd.h>

#include <vector>

#include "events.hpp"
#include "memory.hpp"
#include "scheduler.hpp"
#include "topology.hpp"

// A stand-in for KFD, AMD's kernel driver for compute, on which unmodified ROCr and HIP run. It is
// preloaded into test programs. It moves memory and keeps time, but executes no GPU instructions.

namespace stand_in {

class Driver {
  public:
    // Made on first use, anew in a forked child, and never destroyed.
    static Driver& of_this_process();
    // Null unless the descriptor is one of our device files.
    static Driver* behind(int descriptor);

    Memory& memory() { return memory_; }
    Scheduler& scheduler() { return scheduler_; }

    // Returns zero or an errno.
    int ioctl(unsigned long request, void* argument);

  private:
    int memory_ioctl(unsigned number, void* argument);
    int event_ioctl(unsigned number, void* argument);
    int queue_ioctl(unsigned number, void* argument);
    int device_ioctl(unsigned number, void* argument);
    void describe_apertures(kfd_ioctl_get_process_apertures_new_args& request) const;

    const pid_t process_ = getpid();
    const std::vector<uint32_t> gpu_ids_ = gpu_ids();
    Memory memory_;
    Events events_;
    Scheduler scheduler_{memory_, events_};
};

}  // namespace stand_in
