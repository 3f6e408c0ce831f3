#pragma once

#include <optional>
#include <unordered_set>

#include "analysis/delays.hpp"
#include "analysis/host_history.hpp"
#include "analysis/source.hpp"

namespace warpwave::analysis {

// From a device's first work to its last.
struct DeviceTime {
    std::uint64_t busy_ns = 0;
    std::uint64_t idle_ns = 0;  // not counting gaps in which recording was paused

    std::uint64_t span_ns() const { return busy_ns + idle_ns; }
};

// Follows the work of one device by its starts, and finds a cause for the time between.
class DeviceWatch {
  public:
    using Submitter = std::optional<HostHistory::Submitter>;

    DeviceWatch(const Source& source, AgentId agent, HostHistory& host, Delays& delays);

    void add(const records::KernelDispatch& dispatch, const std::string& name,
             const Submitter& submitter);
    void add(const records::MemoryCopy& copy, const Submitter& submitter);
    DeviceTime finish();

  private:
    // What a piece of work adds: the gap before it, and the time for which it extends the busy
    // time.
    struct Step {
        std::uint64_t gap_start_ns = 0;
        std::uint64_t gap_ns = 0;
        std::uint64_t busy_ns = 0;
    };

    // Successive launches.
    struct Run {
        std::uint64_t start_ns = 0;
        std::uint64_t launches = 0;
        std::uint64_t busy_ns = 0;
        std::uint64_t idle_ns = 0;
    };

    // It counts for as long as it runs alone.
    struct SmallLaunch {
        const std::string* name;
        std::uint64_t groups;
        std::uint64_t start_ns;
        std::uint64_t end_ns;
    };

    Step step_to(const records::DeviceWork& work);
    bool has_pause(std::uint64_t from_ns, std::uint64_t to_ns) const;
    void explain(Step step, const records::DeviceWork& work, const Submitter& submitter);
    void blame_host(ThreadId thread, HostHistory::Prelude prelude, std::uint64_t from_ns,
                    std::uint64_t to_ns);
    void extend_run(const Step& step);
    void end_stretch();
    void end_small_launch(std::uint64_t time_ns);

    const trace::Catalog& catalog_;
    HostHistory& host_;
    Delays& delays_;
    std::vector<records::Pause> pauses_;  // on the timeline's clock
    std::uint32_t compute_units_ = 0;
    DeviceTime time_;
    std::uint64_t busy_until_ns_ = 0;
    std::unordered_set<KernelId> launched_;
    Run run_;
    std::uint64_t stretch_start_ns_ = 0;
    std::uint64_t stretch_end_ns_ = 0;
    std::optional<SmallLaunch> small_launch_;
};

// The one whose time it takes, or none for a copy within the host.
inline AgentId device_of(const records::MemoryCopy& copy) {
    if (copy.destination > AgentId::host) return copy.destination;
    return copy.source > AgentId::host ? copy.source : AgentId::none;
}

// At most, where the runtime chose their size.
std::uint64_t workgroup_count(const records::Extent<std::uint64_t>& grid,
                              const records::Extent<std::uint32_t>& workgroup);

}  // namespace warpwave::analysis
