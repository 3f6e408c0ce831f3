#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "records/run_folder.hpp"

// A process's place in a parallel job, going by its launcher's variables.
namespace warpwave::records {

struct Rank {
    std::optional<std::uint32_t> number;
    std::uint32_t world_size = 0;  // 0 if it is not known
    std::uint64_t launch_id = 0;   // likewise
};

// Where launchers are nested, the inner one decides. A child has its parent's rank.
Rank own_rank(const RankChoice& choice);

// A process without a rank is always chosen.
bool is_chosen(const Rank& rank, const RankChoice& choice);

// A message, if a rank is chosen that a job of this size lacks.
std::optional<std::string> why_not_of_job(const RankChoice& choice, std::uint32_t world_size);

// The ranks of a job that were to be recorded, and that none of its processes has.
std::vector<RankRange> missing_ranks(const std::vector<const Origin*>& processes);

// Such as "rank 2" or "ranks 1, 4-7".
std::string ranks_text(const std::vector<RankRange>& ranks);

}  // namespace warpwave::records
