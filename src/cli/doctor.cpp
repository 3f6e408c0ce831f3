#include "cli/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/common/streams.hpp"
#include "cli/subcommands.hpp"
#include "export/json/writer.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

struct Result : Finding {
    std::string_view check;

    std::string_view status() const {
        return std::array{"pass", "warning", "fail"}.at(number(verdict));
    }
};
using Results = std::vector<Result>;

Results examine(const options::Words& chosen) {
    Results all;
    for (const Check& check : doctor_checks()) {
        if (!chosen.empty() && std::ranges::count(chosen, check.name) == 0) continue;
        Findings found;
        try {
            found = check.examine();
        } catch (const Error& error) {
            found = {{Verdict::fail, error.what(), std::string(check.remedy)}};
        }
        for (const Finding& finding : found) all.push_back({finding, check.name});
    }
    return all;
}

std::string as_text(const Results& results) {
    std::string text;
    for (const Result& each : results) {
        text += fmt::format("{:8} {:13} {}\n", each.status(), each.check,
                            exports::printable(each.text));
        if (each.remedy.empty()) continue;
        text += fmt::format("{:22} Remedy: {}\n", "", exports::printable(each.remedy));
    }
    return text;
}

std::string as_json(const Results& results) {
    const auto write_all = [&](exports::json::Writer& out) {
        out.objects(results, [&](const Result& each) {
            out.field("check", each.check).field("status", each.status());
            out.field("message", each.text).field("remedy", each.remedy);
        });
    };
    return exports::json::text_of(write_all) + "\n";
}

const options::Table& doctor_table() {
    static const options::Table table{
        .command = "warpwave doctor",
        .usage = "[flags]",
        .purpose = "Checks what stands in the way of profiling here, and says what to do about it.",
        .groups = {{"Checks",
                    {options::help_option(),
                     options::flag("--doctor", "As in rocprofv3", {.is_hidden = true}),
                     options::list("--only", "CHECK...", "Only these", {.choices = check_names}),
                     options::text("--format", "FORMAT", "How to print the findings",
                                   {.choices = "text json", .fallback = "text"})}}}};
    return table;
}

int run_doctor(const options::Values& given) {
    const Results results = examine(given.words("only").value_or(options::Words()));
    print_output(given.setting("format") == "json" ? as_json(results) : as_text(results));
    return std::ranges::count(results, Verdict::fail, &Result::verdict) > 0 ? 1 : 0;
}

}  // namespace

const Subcommand doctor_subcommand{doctor_table, run_doctor};

}  // namespace warpwave::cli
