#pragma once

#include <optional>
#include <string>

#include "analysis/comparison.hpp"
#include "export/text.hpp"

namespace warpwave::exports {

std::string_view name_of(analysis::Difference::Verdict verdict);

// Its tables. With a threshold, the rows that exceed it are marked.
std::string comparison_text(const analysis::Comparison& comparison,
                            std::optional<double> threshold_percent, const Screen& screen);

}  // namespace warpwave::exports
