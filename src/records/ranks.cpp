#include "records/ranks.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/numbers.hpp"
#include "base/process.hpp"
#include "base/stable_hash.hpp"

namespace warpwave::records {
namespace {

std::optional<std::uint32_t> number_in(const char* variable) {
    return as_number<std::uint32_t>(environment_variable(variable));
}

bool always() { return true; }

bool is_under_torchrun() { return number_in("LOCAL_RANK").has_value(); }

// RANK alone is too common a name.
bool has_world_size() { return number_in("WORLD_SIZE").has_value(); }

// A batch script and the shell of an allocation have SLURM_PROCID too, and are no ranks.
bool is_slurm_task() {
    constexpr std::uint32_t first_special_step = 0xfffffff0;
    const std::optional<std::uint32_t> step = number_in("SLURM_STEP_ID");
    if (step ? *step >= first_special_step : environment_variable("ENVIRONMENT") == "BATCH") {
        return false;
    }
    const std::optional<std::uint32_t> pmix_rank = number_in("PMIX_RANK");
    return !pmix_rank || pmix_rank == number_in("SLURM_PROCID");
}

struct Launcher {
    const char* rank;
    const char* size;
    std::array<const char*, 2> ids{"", ""};  // the same for all ranks of a launch
    bool (*applies)() = always;
};

constexpr std::array open_mpi_ids{"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"};

// Those that are started by others come first.
constexpr Launcher launchers[] = {
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", ""}, is_under_torchrun},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", open_mpi_ids},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID", ""}},
    {"MPI_RANKID", "MPI_NRANKS"},
    {"MPI_RANK", "MPI_SIZE"},
    {"RANK", "WORLD_SIZE", {"", ""}, has_world_size},
    {"SLURM_PROCID", "SLURM_NTASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, is_slurm_task},
    {"PMIX_RANK", "", {"PMIX_NAMESPACE", ""}},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PBS_NODENUM", "PBS_O_TASKNUM", {"PBS_JOBID", ""}},
};

// A hash, since one of them is the key of Open MPI's network.
std::uint64_t launch_id_of(const Launcher& launcher) {
    const std::string ids =
        environment_variable(launcher.ids[0]) + ' ' + environment_variable(launcher.ids[1]);
    return ids == " " ? 0 : stable_hash(ids);
}

Rank rank_by(const Launcher& launcher) {
    if (!launcher.applies()) return {};
    return {number_in(launcher.rank), number_in(launcher.size).value_or(0), launch_id_of(launcher)};
}

}  // namespace

Rank own_rank(const RankChoice& choice) {
    if (!choice.rank_variable.empty()) {
        return rank_by({choice.rank_variable.c_str(), choice.size_variable.c_str()});
    }
    Rank found;
    std::uint32_t any_size = 0;
    for (const Launcher& launcher : launchers) {
        const Rank rank = rank_by(launcher);
        if (rank.number && *rank.number < rank.world_size) return rank;
        if (rank.number && !found.number) found = rank;
        if (any_size == 0) any_size = rank.world_size;
    }
    found.world_size = found.number.value_or(0) < any_size ? any_size : 0;
    return found;
}

bool is_chosen(const Rank& rank, const RankChoice& choice) {
    return !rank.number || choice.ranges.empty() ||
           std::ranges::any_of(choice.ranges, [&](const IterationRange& range) {
               return range.first <= *rank.number && *rank.number <= range.last;
           });
}

std::optional<std::string> why_not_of_job(const RankChoice& choice, std::uint32_t world_size) {
    for (const IterationRange& range : choice.ranges) {
        if (range.last < world_size) continue;
        return "--profile-mpi-ranks lists rank " + std::to_string(range.last) +
               ", but the job has ranks 0 to " + std::to_string(world_size - 1);
    }
    return std::nullopt;
}

std::vector<RankRange> missing_ranks(const std::vector<const Origin*>& processes) {
    std::set<std::uint64_t> present;
    std::set<std::pair<std::uint64_t, std::uint64_t>> wanted;  // each first and end
    for (const Origin* origin : processes) {
        if (!origin->rank) continue;
        present.insert(*origin->rank);
        const std::uint64_t size = std::max(origin->world_size, *origin->rank);
        if (origin->chosen_ranks.empty()) wanted.emplace(0, size);
        for (const RankRange& range : origin->chosen_ranks) {
            wanted.emplace(range.first, std::min(range.last + std::uint64_t{1}, size));
        }
    }
    std::vector<RankRange> missing;
    std::uint64_t next = 0;
    for (const auto& [first, end] : wanted) {
        for (next = std::max(next, first); next < end;) {
            const auto found = present.lower_bound(next);
            const std::uint64_t gap_end = found == present.end() ? end : std::min(*found, end);
            if (gap_end > next) {
                missing.push_back(
                    {static_cast<std::uint32_t>(next), static_cast<std::uint32_t>(gap_end - 1)});
            }
            next = std::min(gap_end + 1, end);
        }
    }
    return missing;
}

std::string ranks_text(const std::vector<RankRange>& ranks) {
    constexpr std::size_t max_ranges = 64;
    const bool is_one = ranks.size() == 1 && ranks.front().first == ranks.front().last;
    std::string text = is_one ? "rank" : "ranks";
    for (std::size_t index = 0; index < std::min(ranks.size(), max_ranges); ++index) {
        const auto [first, last] = ranks[index];
        text += (index == 0 ? " " : ", ") + std::to_string(first);
        if (last > first) text += "-" + std::to_string(last);
    }
    return ranks.size() > max_ranges ? text + " and more" : text;
}

}  // namespace warpwave::records
