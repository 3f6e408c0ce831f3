#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Where and when a process ran, for putting the traces of a job together.
namespace warpwave::records {

struct RankRange {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    static void fields(auto& self, auto& visit) { visit(self.first, self.last); }
};

// How the command named a trace, so that a later run can tell which files it is to replace.
struct Placement {
    std::string name;        // the end of the prefix, before a rank or pid was added
    std::string pass;        // the folder that the command put in, such as "pass_2"
    std::string table_name;  // of <prefix>_<table_name>.txt

    // Of the command itself, under a launcher.
    std::optional<std::uint32_t> rank;
    std::uint32_t world_size = 0;
    std::uint64_t launch_id = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.name, self.pass, self.table_name, self.rank, self.world_size, self.launch_id);
    }
};

struct Origin {
    std::string machine_id;
    std::string boot_id;  // processes that share it share their clock

    // As uname gives them.
    std::string system_name;
    std::string release;
    std::string version;
    std::string hardware_name;
    std::string domain_name;

    std::optional<std::uint32_t> rank;
    std::uint32_t world_size = 0;                    // 0 if it is not known
    std::map<std::string, std::string> environment;  // only on request

    std::uint64_t launch_id = 0;          // the same for the ranks of one launch; 0 if not known
    std::string job_id;                   // Slurm's
    std::vector<RankRange> chosen_ranks;  // that were to be recorded; none means all

    std::int64_t clock_offset_ns = 0;  // of its time namespace
    std::uint32_t group_id = 0;
    std::uint32_t session_id = 0;
    std::uint32_t sibling_count = 0;  // itself included
    std::string working_folder;
    std::optional<Placement> placement;

    static void fields(auto& self, auto& visit) {
        visit(self.machine_id, self.boot_id, self.system_name, self.release, self.version,
              self.hardware_name, self.domain_name, self.rank, self.world_size, self.environment,
              self.launch_id, self.job_id, self.chosen_ranks, self.clock_offset_ns, self.group_id,
              self.session_id, self.sibling_count, self.working_folder, self.placement);
    }
};

// One moment on the trace's clock and on the wall clock.
struct ClockPair {
    std::uint64_t boottime_ns = 0;
    std::uint64_t realtime_ns = 0;
    std::optional<std::uint64_t> error_ns;  // the kernel's bound, if the wall clock is synchronized

    static void fields(auto& self, auto& visit) {
        visit(self.boottime_ns, self.realtime_ns, self.error_ns);
    }
};

}  // namespace warpwave::records
