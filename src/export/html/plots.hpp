#pragma once

#include <map>
#include <string>

#include "analysis/naming.hpp"
#include "analysis/source.hpp"
#include "export/json/writer.hpp"

namespace warpwave::exports::html {

// The values over time in a report's timeline: device memory, and counters.
class Plots {
  public:
    Plots(std::uint64_t start_ns, std::uint64_t end_ns);

    void add(const analysis::Source& source, const analysis::Naming& naming);

    // The members of an object.
    void write(json::Writer& out) const;

  private:
    // One two-thousandth of the run.
    struct Interval {
        std::uint64_t first_ns = 0;
        std::uint64_t last_ns = 0;
        double highest = 0;
        double last = 0;
    };

    struct Plot {
        bool is_memory = false;
        std::map<std::uint64_t, Interval> intervals;
    };

    Plot* plot_of(const std::string& label, bool is_memory);
    void add(Plot* plot, std::uint64_t time_ns, double value);
    void add_memory(const analysis::Source& source, analysis::Names& names);
    void add_counters(const analysis::Source& source, analysis::Names& names);

    std::uint64_t start_ns_;
    std::uint64_t interval_ns_;
    std::uint32_t process_count_ = 0;
    bool has_left_some_out_ = false;
    bool has_merged_points_ = false;
    std::map<std::pair<std::uint32_t, std::string>, Plot> plots_;  // by process and label
};

}  // namespace warpwave::exports::html
