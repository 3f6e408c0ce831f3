#pragma once

#include "records/inspection.hpp"

// Where the runtime meets the services that work for the command, in services/command.
namespace warpwave::runtime {

// Never destroyed.
class CommandService {
  public:
    virtual ~CommandService() = default;

    // Comes before any launch of the kernel, with the registry locked.
    virtual void on_kernel(const records::Kernel& /*kernel*/) {}

    // Neither waits. Results that are on their way at a pause are still recorded.
    virtual void resume() = 0;
    virtual void pause() = 0;
};

// They begin paused. The services define these functions.
CommandService& create_command_counting(const records::CounterRequest& request);
CommandService& create_command_sampling(const records::Sampling& wish);
CommandService& create_command_probing(const records::ProbeRequest& request);

}  // namespace warpwave::runtime
