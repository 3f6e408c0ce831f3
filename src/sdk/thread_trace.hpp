#pragma once

#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>

#include <mutex>

#include "sdk/client.hpp"
#include "services/counting/client.hpp"

namespace warpwave::sdk {

class ToolContext;

// A context's thread trace of one agent.
class ThreadTrace final : public counters::Client {
  public:
    struct Service {
        AgentId agent{};
        std::size_t buffer_bytes = 128 << 20;
        bool serializes_all = false;
        rocprofiler_thread_trace_dispatch_callback_t choose = nullptr;  // null in device mode
        rocprofiler_thread_trace_shader_data_callback_t on_data = nullptr;
        rocprofiler_user_data_t data{};  // for `choose`, or else for `on_data`

        bool is_for_device() const { return choose == nullptr; }
    };

    ThreadTrace(const Service& service, ToolContext& context);

    const Service& service() const { return service_; }

    std::vector<counters::Request> choose(const counters::Dispatch& dispatch) override;
    bool serializes_all(AgentId /*agent*/) const override { return service_.serializes_all; }

    // These start and stop it. In device mode, all kernels in between share one buffer.
    void begin();
    void end();

    // Gives the tool, on this thread, the buffers that have ended. Kernels that are still to finish
    // are delivered on their own.
    void hand_over_recordings();

    void forget_recordings_in_child();

  private:
    class Recording;
    class Courier;

    void open_recording();
    void call_back(std::string& trace, rocprofiler_user_data_t user_data) const;

    const Service service_;
    sdk::Client& tool_;

    std::mutex mutex_;
    std::shared_ptr<Recording> recording_;  // the latest
    std::vector<std::shared_ptr<Recording>> ended_;
};

}  // namespace warpwave::sdk
