#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/delays.hpp"
#include "analysis/device_watch.hpp"
#include "analysis/distribution.hpp"
#include "analysis/naming.hpp"
#include "analysis/source.hpp"

namespace warpwave::analysis {

struct DeviceActivity {
    std::string process;  // its source's label
    std::string host;
    std::string name;
    records::Agent agent;
    DeviceTime time;
    std::uint64_t peak_bytes = 0;  // of the allocations that were recorded
};

// All zero for the launches past a kernel's first 64 shapes.
struct LaunchShape {
    std::array<std::uint64_t, 3> grid{};
    std::array<std::uint32_t, 3> workgroup{};

    auto operator<=>(const LaunchShape&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The kernels and copies that were submitted inside a range, whenever they ran.
struct RangeWork {
    Cost kernels;
    Cost copies;

    void merge(const RangeWork& other) {
        kernels.merge(other.kernels);
        copies.merge(other.copies);
    }
};

struct LaunchSite {
    records::Frame frame;
    Cost launches;
    std::map<std::string, Cost> kernels;
    std::vector<records::Frame> callers;  // of the stack with the most time
    std::uint64_t callers_ns = 0;

    void merge(const LaunchSite& other);
};

// What takes the order of events, or their links, to find out.
struct Activity {
    std::vector<DeviceActivity> devices;
    std::map<std::string, std::map<LaunchShape, Distribution>> shapes;  // by kernel
    std::map<std::string, RangeWork> ranges;
    std::map<std::string, LaunchSite> sites;
    Delays delays;
    bool is_sampled = false;
    bool is_serialized = false;  // by counting or probing

    // Whether the gaps between kernels may be the profiler's.
    bool is_disturbed() const { return is_serialized || is_sampled; }

    void merge(const Activity& other);

    // Summed over the devices.
    DeviceTime device_time() const;

    // By several processes.
    bool has_shared_device() const;

    // The one with the most time first.
    std::vector<const LaunchSite*> sorted_sites() const;
};

// Its memory grows with the trace's names, and not with its events.
Activity activity_of(const Source& source, const Naming& naming);

}  // namespace warpwave::analysis
