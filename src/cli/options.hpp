#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/kernel_names.hpp"
#include "cli/answers.hpp"
#include "cli/export.hpp"
#include "collector/environment.hpp"
#include "collector/output_paths.hpp"
#include "collector/triggers.hpp"
#include "options/values.hpp"
#include "records/listing.hpp"
#include "records/run_folder.hpp"

namespace warpwave::cli {

using options::UsageError;

// warpwave list [PATTERN...]
struct ListCommand {
    records::ListRequest request;
    bool prints_details = false;
};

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
    bool writes_config = false;
    bool prints_summary = false;
};

// warpwave [flags] -- program
struct ProfilePlan {
    std::optional<ListCommand> listing;  // to print first
    std::vector<ProfileCommand> passes;
    std::optional<ProfileCommand> merged;  // if the counters of the passes are put together
};

// warpwave summary TRACE...
struct SummaryCommand {
    std::vector<std::string> traces;
    std::optional<NamePattern> annotated;  // the functions to show in full
    exports::Settings output;              // only naming and tables
    WindowFlags window;
    bool prints_each = false;
    bool is_strict = false;
    bool prints_json = false;
};

// warpwave ctl ACTION
struct CtlCommand {
    options::Values options;
};

// warpwave recover [FILE...]
struct RecoverCommand {
    options::Values options;
};

// warpwave doctor
struct DoctorCommand {
    options::Values options;
};

// --help or --version
struct PrintCommand {
    std::string text;
};

using Command = std::variant<ProfilePlan, SummaryCommand, ExportCommand, ListCommand, CtlCommand,
                             RecoverCommand, DoctorCommand, ReportCommand, DiffCommand,
                             QueryCommand, PrintCommand>;

const options::Table& ctl_table();
const options::Table& recover_table();
const options::Table& doctor_table();

// What --help-man, --help-completion or --print-prefix prints, if one is given.
std::optional<std::string> text_for_installers(const options::Values& given);

// `words` does not include our own name.
Command parse_command_line(const std::vector<std::string>& words);

// Each returns the exit status.
int run(const ProfilePlan& plan);
int run(const SummaryCommand& command);
int run(const ListCommand& command);
int run(const CtlCommand& command);
int run(const RecoverCommand& command);
int run(const DoctorCommand& command);
int run(const PrintCommand& command);
int attach(ProfileCommand command);

// Throws a UsageError if they do not load.
void check_extra_counters(const records::ExtraCounters& extra);

// Throws a UsageError if no device can look inside kernels as asked.
void check_devices(const ProfileCommand& command);

}  // namespace warpwave::cli
