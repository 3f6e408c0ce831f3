#pragma once

#include "options/values.hpp"
#include "records/listing.hpp"
#include "records/run_folder.hpp"

// What the flags for counters mean. Functions throw a UsageError.
namespace warpwave::cli {

records::Counting read_counting(const options::Values& given);
bool batches_replays(const options::Values& given);
records::CounterRequest read_counters(const options::Values& given);

// From the options of `warpwave list`.
records::ListRequest read_listing(const options::Values& given);

// The names after one flag: NAME or NAME:device=N.
records::CounterGroup parse_counter_group(const std::string& flag, const options::Words& words);

}  // namespace warpwave::cli
