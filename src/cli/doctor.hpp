#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpwave::cli {

enum class Verdict : std::uint8_t { pass, warning, fail };

struct Finding {
    Verdict verdict{};
    std::string text;
    std::string remedy;  // unless it passes
};
using Findings = std::vector<Finding>;

// One that throws an Error fails, with the given remedy.
struct Check {
    std::string_view name;
    Findings (*examine)();
    std::string_view remedy;
};

constexpr std::string_view check_names =
    "installation runtimes devices counters sampling permissions storage clashes";

std::span<const Check> doctor_checks();

}  // namespace warpwave::cli
