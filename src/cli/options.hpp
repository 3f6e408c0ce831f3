#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/kernel_names.hpp"
#include "collector/environment.hpp"
#include "records/listing.hpp"
#include "records/run_folder.hpp"

namespace warpwave::cli {

// warpwave list [PATTERN...]
struct ListCommand {
    records::ListRequest request;
    bool prints_details = false;
};

// warpwave [flags] -- program
struct ProfileCommand {
    std::vector<std::string> program;
    records::Settings settings;
    records::CounterRequest counters;
    records::InspectionRequest inspection;
    collector::Injections injections;
    std::string output_folder;
    std::string output_prefix = "%hostname%/%pid%";
    std::optional<ListCommand> listing;  // to print first
    std::string remark;                  // likewise
    bool checks_devices = false;
    bool has_tracing_flag = false;
    bool writes_csv = false;
    bool writes_statistics = false;
    bool prints_summary = false;
    bool prints_table = false;
};

// warpwave summary TRACE...
struct SummaryCommand {
    std::vector<std::string> traces;
    std::optional<NamePattern> annotated;  // the functions to show in full
    bool prints_table = false;
};

// --help or --version
struct PrintCommand {
    std::string text;
};

using Command = std::variant<ProfileCommand, SummaryCommand, ListCommand, PrintCommand>;

class UsageError : public Error {
  public:
    explicit UsageError(const std::string& problem) : Error(problem + " (see warpwave --help)") {}
};

// `words` does not include our own name.
Command parse_command_line(const std::vector<std::string>& words);

// Each returns the exit status.
int run(const ProfileCommand& command);
int run(const SummaryCommand& command);
int run(const ListCommand& command);
int run(const PrintCommand& command);

// Throws a UsageError if they do not load.
void check_extra_counters(const records::ExtraCounters& extra);

// Throws a UsageError if no device can look inside kernels as asked.
void check_devices(const ProfileCommand& command);

}  // namespace warpwave::cli
