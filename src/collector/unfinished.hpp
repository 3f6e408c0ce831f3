#pragma once

#include <cstring>
#include <optional>
#include <string>

#include "collector/ledger.hpp"
#include "collector/placeholders.hpp"
#include "collector/store.hpp"

// What a collector leaves in its run folder, so that another can finish its work if it is killed.
namespace warpwave::collector {

// What the command needs to make its files. The collector does not look into it.
inline std::string job_path(const std::string& run_folder) { return run_folder + "/job"; }

// One file in records::unfinished_path for each trace.
struct UnfinishedTrace {
    static constexpr const char* suffix = ".trace";

    std::string stream_path;
    Store::Plan plan;
    std::string start;                      // the bytes of its Totals
    std::optional<records::Origin> origin;  // with all the variables that placeholders may name
    std::time_t launch_time = 0;

    void set_start(const Totals& totals) {
        start.assign(reinterpret_cast<const char*>(&totals), sizeof totals);
    }

    Totals start_totals() const {
        Totals totals;
        if (start.size() == sizeof totals) std::memcpy(&totals, start.data(), sizeof totals);
        return totals;
    }

    static void fields(auto& self, auto& visit) {
        visit(self.stream_path, self.plan, self.start, self.origin, self.launch_time);
    }
};

}  // namespace warpwave::collector
