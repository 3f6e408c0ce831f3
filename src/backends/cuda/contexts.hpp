#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>

#include "base/ids.hpp"

// The program's contexts, and how to wait for their work without synchronizing, which has no bound.
namespace warpwave::cuda {

// Polls, at first without sleeping. False if the time ran out.
bool wait_for(std::uint64_t timeout_ns, const std::function<bool()>& is_done);

// From now on, await_idle() covers it. Gives its agent.
AgentId follow_context(CUcontext context);
void forget_context(CUcontext context);
bool is_followed(CUcontext context);

// Throws an Error if the driver is too old for await_idle().
void require_idle_waits();

// Waits for all that has been submitted to the agent. Nothing can be asked while a stream is being
// captured, so that gives false at once.
bool await_idle(AgentId agent, std::uint64_t timeout_ns);

// Whether the work has ended for which await_idle() last waited.
bool has_reached_marks(AgentId agent);

void begin_capture();
void end_capture();
bool is_capturing();

// Work in this stream is not traced. Throws an Error.
CUstream own_stream(CUcontext context);

class CurrentContext {
  public:
    explicit CurrentContext(CUcontext context);
    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;
    ~CurrentContext();

  private:
    bool is_pushed_;
};

// Throws an Error that names the action, unless `result` is success.
void check_driver(CUresult result, const char* action);

}  // namespace warpwave::cuda
