#pragma once

#include <string>
#include <vector>

#include "analysis/study.hpp"
#include "base/kernel_names.hpp"
#include "export/completeness.hpp"
#include "export/request.hpp"
#include "export/text.hpp"

namespace warpwave::exports {

// One screen that says where the time of one process went and why, and then the functions that have
// the pattern in full.
std::string summary(const analysis::Study& study, const Screen& screen = {},
                    const std::optional<NamePattern>& annotated = std::nullopt);

// Its tables and findings, in as much detail as leaves room for the summary's other text.
std::string time_sections(const analysis::Study& study, const Screen& screen,
                          std::string_view other_text);

// "busy 1.20 s (80%), idle 300 ms, peak memory 2.00 GiB"
std::string device_use(const analysis::DeviceTime& time, std::uint64_t peak_bytes);

// The summary's table of counters by kernel. Empty if nothing was counted.
std::string counter_summary(const analysis::CounterProfile& profile);

// Those of each domain, of each group and that one, as far as they are wanted.
std::string summary_tables(const analysis::Profile& profile, const TableSettings& settings);

// The groups that get no table, as none of their domains has a record.
std::vector<std::string> empty_groups(const analysis::Profile& profile,
                                      const TableSettings& settings);

// What tracing has cost, as a sentence without its full stop.
std::string overhead_text(const analysis::Study& study);

}  // namespace warpwave::exports
