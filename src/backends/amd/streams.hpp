#pragma once

#include <cstdint>

#include "runtime/context.hpp"

// HIP's streams. HSA knows nothing of them, so work belongs to the stream of the call in progress.
namespace warpwave::amd {

void install_stream_hooks();

// That of the innermost HIP call on this thread, else the default one.
StreamId current_stream();

// Whether this thread is inside hipGraphLaunch.
bool is_launching_graph();

// Makes a stream the current one for as long as it lives.
class StreamUse {
  public:
    StreamUse(std::uint64_t handle, bool uses_thread_stream);
    StreamUse(const StreamUse&) = delete;
    StreamUse& operator=(const StreamUse&) = delete;
    ~StreamUse();

    // They are told of its end too.
    void tell_observers();

  private:
    void tell(runtime::ObservedStream::Moment moment);

    std::uint64_t outer_handle_;
    const runtime::Audience* audience_ = nullptr;
    runtime::ObservedStream observed_;
    runtime::Notes notes_;
};

}  // namespace warpwave::amd
