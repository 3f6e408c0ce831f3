#pragma once

#include <optional>
#include <string>
#include <vector>

#include "records/listing.hpp"
#include "records/run_folder.hpp"

// What the flags for counters mean. Functions throw a UsageError.
namespace warpwave::cli {

// As the user wrote them.
struct CounterFlags {
    using Words = std::vector<std::string>;

    std::vector<Words> pmc;
    std::optional<Words> spm;
    std::optional<Words> iterations;
    std::optional<std::string> include, exclude, extra_file, replay_mode, interval, interval_unit;
    std::optional<bool> replay_beta, spm_beta, lists;
};

records::Counting resolve_counting(const CounterFlags& flags);
records::CounterRequest resolve_counters(const CounterFlags& flags);

struct ListFlags {
    CounterFlags counters;  // only pmc, spm and extra_file
    std::vector<std::string> patterns;
    std::optional<std::string> device;
    std::optional<bool> only_inspection;
    bool only_agents = false;
    bool details = false;
};

records::ListRequest resolve_listing(const ListFlags& flags);

}  // namespace warpwave::cli
