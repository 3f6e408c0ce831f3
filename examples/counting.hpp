// What the counting examples share: finding counters by name, and printing their values.
//
// They count what the variable COUNTERS names, separated by commas. Without it they count
// SQ_WAVES, or on a CPU device task_clock_ns.
#pragma once

#include <rocprofiler-sdk/rocprofiler.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "common.hpp"

// Unnamed, so that a tool exports none of this to the program.
namespace {

inline rocprofiler_counter_info_v0_t info_of(rocprofiler_counter_id_t counter) {
    rocprofiler_counter_info_v0_t info{};
    CHECK(rocprofiler_query_counter_info(counter, ROCPROFILER_COUNTER_INFO_VERSION_0, &info));
    return info;
}

using Counters = std::vector<rocprofiler_counter_id_t>;

// Empty if the agent cannot count, in which case the library says why.
inline Counters counters_of(rocprofiler_agent_id_t agent) {
    Counters counters;
    const auto keep = [](rocprofiler_agent_id_t, rocprofiler_counter_id_t* ids, size_t count,
                         void* data) {
        static_cast<Counters*>(data)->assign(ids, ids + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    rocprofiler_iterate_agent_supported_counters(agent, keep, &counters);
    return counters;
}

inline Counters chosen_counters(rocprofiler_agent_id_t agent) {
    std::map<std::string, rocprofiler_counter_id_t> by_name;
    for (const auto counter : counters_of(agent)) by_name[info_of(counter).name] = counter;
    if (by_name.empty()) return {};

    const char* usual = by_name.contains("task_clock_ns") ? "task_clock_ns" : "SQ_WAVES";
    const char* given = std::getenv("COUNTERS");
    std::string names = given != nullptr && *given != '\0' ? given : usual;
    std::ranges::replace(names, ',', ' ');

    Counters chosen;
    std::istringstream words(names);
    for (std::string name; words >> name;) {
        if (by_name.contains(name)) {
            chosen.push_back(by_name[name]);
        } else {
            std::fprintf(stderr, "error: COUNTERS: the agent does not list %s\n", name.c_str());
        }
    }
    return chosen;
}

// A config takes long to make and serves any number of dispatches, so each agent gets one.
class Configs {
  public:
    // Its handle is 0 if there is nothing to count.
    rocprofiler_counter_config_id_t of(rocprofiler_agent_id_t agent) {
        const std::lock_guard lock(mutex_);
        const auto [entry, is_new] = by_agent_.try_emplace(agent.handle);
        if (Counters counters = is_new ? chosen_counters(agent) : Counters{}; !counters.empty()) {
            CHECK(rocprofiler_create_counter_config(agent, counters.data(), counters.size(),
                                                    &entry->second));
        }
        return entry->second;
    }

  private:
    std::mutex mutex_;
    std::map<uint64_t, rocprofiler_counter_config_id_t> by_agent_;
};

// A counter has one record for each of its instances, such as a shader engine. This adds them up.
class Sums {
  public:
    void add(const rocprofiler_counter_record_t& record) {
        rocprofiler_counter_id_t counter{};
        CHECK(rocprofiler_query_record_counter_id(record.id, &counter));
        by_name_[info_of(counter).name] += record.counter_value;
    }

    // One line, such as "dispatch 1: SQ_WAVES=4 TCC_HIT=100".
    void print(const char* what, uint64_t number) const {
        std::ostringstream line;
        line.precision(15);
        for (const auto& [name, sum] : by_name_) line << ' ' << name << '=' << sum;
        std::fprintf(stderr, "%s %" PRIu64 ":%s\n", what, number, line.str().c_str());
    }

  private:
    std::map<std::string, double> by_name_;
};

}  // namespace
