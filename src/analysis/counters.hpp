#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analysis/naming.hpp"
#include "analysis/statistics.hpp"
#include "trace/readings.hpp"

namespace warpwave::analysis {

// Of a counter's sums over its instances.
struct ValueStatistics {
    std::uint64_t count = 0;
    double total = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();

    void add(double value) { merge({1, value, value, value}); }
    void merge(const ValueStatistics& other) {
        *this = {count + other.count, total + other.total, std::min(min, other.min),
                 std::max(max, other.max)};
    }
    double mean() const { return total / static_cast<double>(count); }
};

// All that was counted for the kernels of one name.
struct CountedKernel {
    std::string name;
    Statistics durations;                             // of each dispatch's first pass
    std::map<std::string, ValueStatistics> counters;  // over dispatches, or over samples
};

struct CounterProfile {
    std::vector<CountedKernel> kernels;  // longest total first
    std::uint64_t sample_count = 0;

    // Kernels of one name become one.
    void add(const CounterProfile& other);
};

class CounterProfiler {
  public:
    void add(const trace::Reading& reading);
    CounterProfile finish(const trace::Catalog& catalog, Names& names) const;

  private:
    struct Sums {
        Statistics durations;
        std::map<std::pair<AgentId, CounterId>, ValueStatistics> counters;
    };

    std::map<std::pair<KernelId, TextId>, Sums> kernels_;
    std::uint64_t sample_count_ = 0;
};

}  // namespace warpwave::analysis
