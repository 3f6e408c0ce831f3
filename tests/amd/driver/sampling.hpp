#pragma once

#include <map>
#include <mutex>

#include "control.hpp"
#include "events.hpp"
#include "memory.hpp"

// PC sampling: the driver's request, and the work of ROCr's trap handler. No timer runs, so there
// are only the samples that a test asks for.

namespace stand_in {

// What a wave knows of its dispatch.
struct WaveOrigin {
    uint64_t entry_address;
    std::array<uint32_t, 3> workgroup;
    uint32_t doorbell;
    uint32_t ring_slot;
};

// Of one GPU.
class Sampling {
  public:
    // Gives zero or an errno.
    static int control(void* arguments);

    void set_trap_data(uint64_t address);
    bool is_running();

    // Does nothing unless sampling runs.
    void trap(Memory& memory, Events& events, const WaveOrigin& origin, const Wave& wave);

  private:
    struct Request;

    int answer(Request& request);

    std::mutex mutex_;
    uint64_t trap_data_ = 0;
    bool has_session_ = false;
    bool is_running_ = false;
};

Sampling& sampling_of(uint32_t gpu_id);

}  // namespace stand_in
