#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>
#include <memory>

#include "control.hpp"
#include "events.hpp"
#include "memory.hpp"

namespace stand_in {

// A ring of packets that a runtime writes and the GPU consumes.
class Queue {
  public:
    virtual ~Queue() = default;

    // Does the next thing that needs no waiting, and says whether there was one.
    virtual bool advance() = 0;

    // Takes PC samples of each kernel in flight.
    virtual void sample(std::span<const Wave> /*waves*/) {}
};

// What a doorbell holds until the runtime writes to it.
constexpr uint64_t silent_doorbell = ~uint64_t{0};

std::unique_ptr<Queue> make_aql_queue(Memory& memory, Events& events,
                                      const kfd_ioctl_create_queue_args& request);
std::unique_ptr<Queue> make_sdma_queue(Memory& memory, Events& events,
                                       const kfd_ioctl_create_queue_args& request);

}  // namespace stand_in
