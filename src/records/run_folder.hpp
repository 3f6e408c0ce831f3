#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "records/counting.hpp"
#include "records/definitions.hpp"

// How the warpwave process and the profiled processes meet: in a private folder that holds the
// settings, the orders and one stream for each process. Both sides are the same build, so nothing
// here is versioned.
namespace warpwave::records {

constexpr const char* run_folder_variable = "WARPWAVE_RUN_FOLDER";

// In seconds, for a process that runs without the command.
constexpr const char* max_stall_variable = "WARPWAVE_MAX_STALL";
constexpr int longest_stall_s = 86'400;

// The collector holds a lock on this file for as long as it lives.
inline std::string settings_path(const std::string& run_folder) { return run_folder + "/settings"; }

inline std::string orders_path(const std::string& run_folder) { return run_folder + "/orders"; }

// A folder in which the collector notes where each trace is, until that has its final name.
inline std::string unfinished_path(const std::string& run_folder) {
    return run_folder + "/unfinished";
}

// Where run folders go, if the user chooses.
constexpr const char* run_root_variable = "WARPWAVE_RUN_ROOT";

constexpr std::uint64_t room_for_stream_bytes = 20 << 20;

// Makes one in the first place that has the room, or else in the first that takes it, and clears
// that place of the folders that nobody needs any more. Throws an Error if it cannot.
std::string make_run_folder(std::uint64_t wanted_bytes);

// Those of this user, in use or not.
std::vector<std::string> find_run_folders();

// Whether another process holds the file's lock.
bool is_locked(const std::string& path);

bool collector_is_alive(const std::string& run_folder);

// The CounterRequest, if the settings say that something is counted.
inline std::string counters_path(const std::string& run_folder) { return run_folder + "/counters"; }

// The InspectionRequest, if the settings say that kernels are inspected.
inline std::string inspection_path(const std::string& run_folder) {
    return run_folder + "/inspection";
}

constexpr const char* stream_suffix = ".stream";

// An empty file with this suffix says that a process could not create its stream.
constexpr const char* failure_suffix = ".failed";

// What the command counts for each kernel: in its one run, in replays of it, or over time.
enum class Counting : std::uint8_t { nothing, dispatches, replays, streams };

// Recording waits, and then is on for a while.
struct CollectionPeriod {
    std::uint64_t delay_ns = 0;
    std::uint64_t duration_ns = 0;
    std::uint64_t repeats = 1;  // 0 for ever

    static void fields(auto& self, auto& visit) {
        visit(self.delay_ns, self.duration_ns, self.repeats);
    }
};

// The ranks of a parallel job that are recorded.
struct RankChoice {
    std::vector<IterationRange> ranges;  // none means all
    std::string rank_variable;           // both empty for those of the known launchers
    std::string size_variable;

    static void fields(auto& self, auto& visit) {
        visit(self.ranges, self.rank_variable, self.size_variable);
    }
};

struct Settings {
    std::uint32_t traced_families = 0;  // one bit for each
    bool cuda_inner_calls = false;      // the driver calls that the CUDA runtime makes
    bool cuda_getters = false;
    bool kernels = false;
    bool copies = false;
    bool allocations = false;
    bool scratch_memory = false;
    std::uint32_t openmp_operations = 0;  // one bit for each
    Counting counting = Counting::nothing;
    bool batches_replays = false;
    bool inspects_kernels = false;   // by PC sampling or by probes
    bool probes_kernels = false;     // for a thread trace or instruction counts
    bool adds_source_lines = false;  // to the options with which OpenCL programs are built
    bool renames_kernels = false;
    bool records_stacks = false;
    bool starts_paused = false;   // until the program resumes
    bool awaits_start = false;    // until it is ordered to, perhaps with other things to trace
    bool counts_resumes = false;  // recording goes on until each resume has had its pause
    bool stores_environment = false;
    std::vector<CollectionPeriod> periods;  // none means always
    std::uint64_t launch_ns = 0;            // of the program; the periods count from there
    std::uint64_t launch_ticks = 0;         // the same moment
    RankChoice ranks;
    TickSource ticks = TickSource::boottime;
    std::uint64_t max_stall_ns = 10'000 * ns_per_ms;  // the longest that the program is held up

    static void fields(auto& self, auto& visit) {
        visit(self.traced_families, self.cuda_inner_calls, self.cuda_getters, self.kernels,
              self.copies, self.allocations, self.scratch_memory, self.openmp_operations,
              self.renames_kernels, self.starts_paused, self.counts_resumes, self.ticks,
              self.max_stall_ns, self.counting, self.inspects_kernels, self.probes_kernels,
              self.adds_source_lines, self.stores_environment, self.periods, self.launch_ns,
              self.ranks, self.awaits_start, self.launch_ticks, self.records_stacks,
              self.batches_replays);
    }

    bool traces(Api api) const { return (traced_families >> index_of(api) & 1) != 0; }
    void trace(Api api) { traced_families |= 1U << index_of(api); }

    // What is traced: the settings up to scratch_memory, as bits.
    std::uint32_t topics() const;
    void set_topics(std::uint32_t topics);
};

}  // namespace warpwave::records
