#pragma once

#include <string>
#include <vector>

#include "collector/environment.hpp"
#include "collector/output_paths.hpp"
#include "collector/triggers.hpp"
#include "export/request.hpp"
#include "options/values.hpp"
#include "records/listing.hpp"
#include "records/run_folder.hpp"

namespace warpwave::cli {

using options::UsageError;

// --pid
struct Attachment {
    std::uint32_t pid = 0;
    std::optional<std::uint64_t> duration_ns;
    bool has_children = true;
};

// One run of the program.
struct ProfileCommand {
    options::Values options;  // from which all the rest is made
    std::vector<std::string> program;
    records::Settings settings;
    records::CounterRequest counters;
    records::InspectionRequest inspection;
    collector::Injections injections;
    std::optional<Attachment> attachment;
    collector::FlightPlan flight;
    exports::Settings output;
    collector::RunLayout::Replaces replaces{};
    std::string pass;  // its folder within output.folder, as "pass_2", or ""
    std::uint64_t minimum_output_bytes = 0;
    std::vector<std::string> remarks;  // to print first
    bool is_drop_in = false;           // we were started as rocprofv3
    bool checks_devices = false;
    bool has_tracing_flag = false;
    bool chooses_tracing = false;  // by such a flag, or by one that says no
    bool writes_config = false;
    bool prints_summary = false;
};

struct ProfilePlan {
    std::optional<records::ListRequest> listing;  // to print first
    std::vector<ProfileCommand> passes;
    std::optional<ProfileCommand> merged;  // if the counters of the passes are put together
};

// Throws a UsageError if no device can look inside kernels as asked.
void check_devices(const ProfileCommand& command);

}  // namespace warpwave::cli
