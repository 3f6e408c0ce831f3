#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "sdk/device_counting.hpp"
#include "sdk/dispatch_counting.hpp"

namespace warpwave::sdk {

class DeviceRun;
using DeviceRuns = std::vector<std::shared_ptr<DeviceRun>>;

// The counting services of one context, which start and stop as one.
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

    void on_runtime_started();
    void forget_work_in_child();

  private:
    Status start_device(const DeviceService& service);

    ToolContext& context_;
    std::recursive_mutex mutex_;
    std::mutex sampling_mutex_;
    bool is_active_ = false;
    std::map<Kind, counters::Client*> clients_;
    std::vector<DeviceService> device_services_;
    DeviceRuns runs_;
    std::vector<std::weak_ptr<const void>> run_leases_;
};

}  // namespace warpwave::sdk
