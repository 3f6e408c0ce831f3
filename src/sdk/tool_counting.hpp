#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "sdk/device_counting.hpp"
#include "sdk/dispatch_counting.hpp"
#include "sdk/thread_trace.hpp"

namespace warpwave::sampling {
class Session;
}

namespace warpwave::sdk {

class DeviceRun;
using DeviceRuns = std::vector<std::shared_ptr<DeviceRun>>;

// The services of one context that count, sample or follow instructions. They start and stop as
// one.
class ToolCounting {
  public:
    using Kind = counters::Client::Kind;

    explicit ToolCounting(ToolContext& context) : context_(context) {}

    // Hold it around a start or stop of the context, but not around a drain.
    std::recursive_mutex& mutex() { return mutex_; }
    std::mutex& sampling_mutex() { return sampling_mutex_; }

    Status add_dispatch_service(Kind kind, const DispatchCounting::Subscriber& subscriber);
    Status add_device_service(const DeviceService& service);
    void add_replay_service(counters::Client& client);

    Status check_sampling(AgentId agent);
    void add_sampling(sampling::Session& session);
    bool samples_code();

    // The two modes do not mix.
    bool can_trace(bool is_for_device);
    Status add_thread_trace(const ThreadTrace::Service& service);

    DispatchCounting* dispatch_service(Kind kind);
    bool follows_kernels();

    // Those that a sample reads. Nothing if there is no such service. Throws a Refusal.
    std::optional<DeviceRuns> sampled_runs();

    // After HSA_NOT_LOADED it is active too. After any other error, stop it.
    Status start();
    void stop();
    bool is_active() const { return is_active_; }

    // Waits for the results of all that came before the stop, unless this thread delivers them.
    void drain();

    // Runs the tool's code, with the thread traces of whole devices that have been stopped.
    void hand_over_traces();

    void on_runtime_started();
    void forget_work_in_child();

  private:
    bool counts_dispatches() const;
    void follow_kernels();
    Status start_device(const DeviceService& service);

    ToolContext& context_;
    std::recursive_mutex mutex_;
    std::mutex sampling_mutex_;
    bool is_active_ = false;
    std::map<Kind, counters::Client*> clients_;
    std::vector<DeviceService> device_services_;
    std::vector<sampling::Session*> sessions_;
    std::vector<ThreadTrace*> thread_traces_;
    DeviceRuns runs_;
    std::vector<std::weak_ptr<const void>> run_leases_;
};

}  // namespace warpwave::sdk
