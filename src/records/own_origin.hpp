#pragma once

#include "records/run_folder.hpp"

namespace warpwave::records {

// Of this process, with its whole environment, secrets included. The collector decides what of that
// is stored.
Origin own_origin(const RankChoice& choice);

// How far this process's boot time is ahead of the machine's.
std::int64_t own_clock_offset_ns();

}  // namespace warpwave::records
