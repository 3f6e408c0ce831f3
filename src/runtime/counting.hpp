#pragma once

#include "records/counting.hpp"

// Where the runtime meets the service that counts for the command, in services/command.
namespace warpwave::runtime {

// Never destroyed.
class CommandCounting {
  public:
    virtual ~CommandCounting() = default;

    // Comes before any launch of the kernel, with the registry locked.
    virtual void on_kernel(const records::Kernel& kernel) = 0;

    // Neither waits. Results that are on their way at a pause are still recorded.
    virtual void resume() = 0;
    virtual void pause() = 0;
};

// It begins paused. The service defines this function.
CommandCounting& create_command_counting(const records::CounterRequest& request);

}  // namespace warpwave::runtime
