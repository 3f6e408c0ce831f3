#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/real_number.hpp"
#include "base/spelling.hpp"
#include "cli/answers.hpp"
#include "cli/output_options.hpp"
#include "cli/streams.hpp"
#include "export/comparison_text.hpp"
#include "export/job_summary.hpp"
#include "export/json/answers.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using analysis::Difference;
using exports::printable;

enum class Outcome : std::uint8_t { passed, slower, error };  // also the exit status

std::optional<double> read_threshold(const options::Values& given) {
    const std::optional<std::string> text = given.text("fail-above");
    if (!text) return std::nullopt;
    const auto [percent, length] = read_real_number(text->c_str());
    // Without the sign, 0.1 could be meant as 10%.
    if (length == 0 || text->substr(length) != "%" || !std::isfinite(percent) || percent < 0) {
        throw options::UsageError("--fail-above takes a percentage such as 10%, and not " +
                                  in_quotes(*text));
    }
    return percent;
}

struct Side {
    Side(std::string given_path, const options::Values& given)
        : path(std::move(given_path)), timeline(analysis::open_timeline({path})) {
        apply_window(read_window(given), timeline);
        study = analysis::study_of(timeline.sources, read_names_in_traces(given));
    }

    std::set<std::string> products() const {
        std::set<std::string> all;
        for (const auto& device : study.activity.devices) all.insert(device.agent.product);
        return all;
    }

    std::vector<std::string> gaps() const {
        std::vector<std::string> all = exports::gaps(timeline);
        for (std::string& gap : all)
            gap = fmt::format("{} is incomplete: {}", printable(path), gap);
        return all;
    }

    // A rank that has left no trace makes no gap in the others.
    std::size_t rank_count() const {
        return std::ranges::count_if(timeline.sources, [](const analysis::Source& source) {
            return source.catalog().origin.rank.has_value();
        });
    }

    std::string path;
    analysis::Timeline timeline;
    analysis::Study study;
};

class Gate {
  public:
    Gate(const Side& before, const Side& after, std::optional<double> threshold_percent)
        : comparison_(analysis::compare(before.study, after.study)), threshold_(threshold_percent) {
        for (const Side* side : {&before, &after}) {
            std::ranges::move(side->gaps(), std::back_inserter(errors_));
        }
        if (before.rank_count() != after.rank_count()) {
            errors_.push_back(fmt::format("A has {} ranks, and B has {}", before.rank_count(),
                                          after.rank_count()));
        }
        if (count_where(&Difference::is_compared) == 0) {
            errors_.emplace_back("the two have no timed kernel or range in common");
        }
        if (before.products() != after.products())
            notes_.emplace_back("they ran on different devices");
        if (before.study.activity.is_serialized != after.study.activity.is_serialized) {
            notes_.emplace_back("only one was counted or sampled, which changes its times");
        }
    }

    Outcome outcome() const {
        if (!errors_.empty()) return Outcome::error;
        return failure_count() > 0 ? Outcome::slower : Outcome::passed;
    }

    std::string text() const {
        const exports::Screen screen = screen_of(STDOUT_FILENO);
        std::string foot;
        for (const std::string& note : notes_) foot += "Note: " + note + ".\n";
        for (const std::string& error : errors_) foot += "Error: " + error + ".\n";
        if (threshold_ && errors_.empty()) {
            const std::size_t count = failure_count();
            foot += fmt::format("{} slower by over {:g}% and beyond the noise.\n",
                                count == 0 ? "Passed: nothing that matters is"
                                           : "Failed: " + exports::counted(count, "is", "are"),
                                *threshold_);
        }
        return exports::comparison_text(comparison_, threshold_, screen) +
               exports::fitted(foot, screen);
    }

    std::string json() const {
        return exports::json::text_of([&](exports::json::Writer& out) {
            out.object([&] {
                out.field("exit_status", int{number(outcome())})
                    .field("errors", errors_)
                    .field("notes", notes_);
                exports::json::write_comparison(out, comparison_, threshold_);
            });
        });
    }

  private:
    std::size_t count_where(const auto& holds) const {
        return std::ranges::count_if(comparison_.kernels, holds) +
               std::ranges::count_if(comparison_.ranges, holds);
    }

    std::size_t failure_count() const {
        return count_where(
            [&](const Difference& each) { return threshold_ && each.fails_above(*threshold_); });
    }

    analysis::Comparison comparison_;
    std::optional<double> threshold_;
    std::vector<std::string> errors_;
    std::vector<std::string> notes_;
};

Outcome compare(const options::Values& given) {
    if (given.operands.size() != 2) {
        throw options::UsageError(
            "give two traces, or two folders of them (see warpwave diff --help)");
    }
    const std::optional<double> threshold_percent = read_threshold(given);
    check_window(read_window(given));
    const Side before(given.operands[0], given);
    const Side after(given.operands[1], given);
    const Gate gate(before, after, threshold_percent);
    print_output(given.is_on("json") ? gate.json() + "\n"
                                     : fmt::format("A: {}\nB: {}\n{}", printable(before.path),
                                                   printable(after.path), gate.text()));
    return gate.outcome();
}

}  // namespace

const options::Table& diff_table() {
    static const options::Table table{
        .command = "warpwave diff",
        .usage = "[flags] A B",
        .purpose =
            "Compares the kernels and ranges of two traces, or of two folders of traces. The exit "
            "status is 1\nonly for a slowdown past --fail-above, and 2 for an error or an "
            "incomplete trace.",
        .groups = {{"Comparison",
                    {options::help_option(),
                     options::text(
                         "--fail-above", "PERCENT",
                         "Fail if B is slower by more than this, such as 10%, and than the noise"),
                     options::flag("--json", "Print every row, as JSON")}},
                   {"Time window", window_options()},
                   {"Names", names_in_traces()}},
        .operands = options::Operands::anywhere};
    return table;
}

int run(const DiffCommand& command) {
    try {
        return number(compare(command.options));
    } catch (const std::exception& error) {
        print_message(error.what());
        return number(Outcome::error);
    }
}

}  // namespace warpwave::cli
