#pragma once

#include <functional>
#include <optional>

#include "collector/collector.hpp"
#include "collector/snapshots.hpp"

namespace warpwave::collector {

// Starts, stops and saves the recording of a running collector, as its socket and its triggers say.
class LiveControl {
  public:
    // Lets that much time pass. False if the run is over, and nothing is to be waited for any more.
    using Pause = std::function<bool(std::uint64_t duration_ns)>;

    LiveControl(Collector& collector, Savers::Save save, Pause pause);

    // Readable when there is a request, or -1.
    int descriptor() const { return server_ ? server_->descriptor() : -1; }

    // Does what is due.
    void poll();

    // They return once the processes have obeyed, and the second once their work in flight is
    // recorded, within the stall limit. If a process does not answer, they throw an Error, and the
    // order stands.
    void start(std::uint32_t topics);
    void stop();

    // Before the collector finishes. False if a snapshot could not be saved.
    bool finish(const std::optional<records::Ending>& launched_ending);

  private:
    void serve(Connection& client, const Request& request);
    void hang_up(const Connection& client);
    void attach(Connection& client, const Request& request);
    void detach();
    void save_for(const Connection& client, const Request& request);
    void save_if_triggered();
    void order(bool is_on);
    bool wait_until(const std::function<bool()>& is_done, std::uint64_t deadline_ns);

    Collector& collector_;
    Pause pause_;
    std::optional<ControlServer> server_;
    Savers savers_;
    std::uint32_t topics_;
    const Connection* attached_ = nullptr;
    Request attachment_;
    std::optional<records::Ending> launched_ending_;
    std::uint64_t snapshot_count_ = 0;
    std::uint64_t triggered_count_ = 0;
    bool has_failed_ = false;
};

}  // namespace warpwave::collector
