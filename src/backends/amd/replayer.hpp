#pragma once

#include <memory>

#include "backends/amd/device_memory.hpp"
#include "backends/amd/dispatch.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::amd {

// The first run is in the program's queue, and a barrier behind it holds that queue until the last
// is over. The others are in a queue of ours, as ROCr lets us write to the program's only once.
class Replayer final : public counters::Replayer {
  public:
    // `obstacle` says why the kernel must run just once, or is null.
    Replayer(const Packet& kernel, Track& track, const char* obstacle);

    void prepare() override;
    void save() override;
    bool await_run() override;
    void restore() override;
    void run_again(const std::shared_ptr<counters::Job>& job) override;

    // Appends the packets of the first run. The gate opens when this and every run are gone.
    void run_first(const Packet& kernel, const std::shared_ptr<counters::Job>& job,
                   hsa_signal_t gate, std::vector<Packet>& packets);

    struct Stage;

  private:
    bool is_all_idle() const;

    Packet kernel_;
    Track& track_;
    const char* obstacle_;
    std::shared_ptr<Stage> stage_;
    std::unique_ptr<Snapshot> snapshot_;
    std::shared_ptr<const void> ending_;
    std::weak_ptr<const void> latest_run_;
};

// HSA may be about to shut down.
void close_replay_queues();
void forget_replay_queues_in_child();

}  // namespace warpwave::amd
